// The one way in which copy engines write to global memory.
#pragma once

#include <cstdint>
#include <mutex>

namespace opsmith::emulator {

// Overwrites `dst`, or combines with it if the core has an atomic mode set.
void store_global(uint8_t* dst, const uint8_t* src, int64_t bytes);

// Held while a store combines with what is there, since cores run on several threads.
std::mutex& atomic_store_mutex();

}  // namespace opsmith::emulator
