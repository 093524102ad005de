// The one way in which copy engines write to global memory.
#pragma once

#include <cstdint>
#include <mutex>

#include "opsmith/copy_calls.hpp"
#include "opsmith/vector_calls.hpp"

namespace opsmith::emulator {

constexpr Op operation_of(Atomic atomic) {
  return atomic == Atomic::max ? Op::max : atomic == Atomic::min ? Op::min : Op::add;
}

// Overwrites `dst`, or combines with it if the core has an atomic mode set.
void store_global(uint8_t* dst, const uint8_t* src, int64_t bytes);
Use use_of_store();

// Held while a store combines with what is there, since cores run on several threads.
std::mutex& atomic_store_mutex();

}  // namespace opsmith::emulator
