// The one way in which copy engines write to global memory.
#pragma once

#include <cstdint>

namespace opsmith::emulator {

// Overwrites `dst`, or combines with it if the core has an atomic mode set.
void store_global(uint8_t* dst, const uint8_t* src, int64_t bytes);

}  // namespace opsmith::emulator
