// Device printf, which is the C library's, taught the chip's small floats.
#pragma once

#include <cstdio>

#include "opsmith/operands.hpp"

namespace opsmith::emulator {

// A float counts, so that its promotion to double happens here and not in the kernel.
template <typename T>
constexpr bool is_small_float = is_one_of<T, half, bfloat16_t, float>;

template <typename T>
using Printable = std::conditional_t<is_small_float<T>, float, T>;

}  // namespace opsmith::emulator

template <typename... Values, typename = std::enable_if_t<(opsmith::emulator::is_small_float<Values> || ...)>>
int printf(const char* format, Values... values) {
  return std::fprintf(stdout, format, static_cast<opsmith::emulator::Printable<Values>>(values)...);
}

namespace AscendC {

using ::printf;

template <typename... Values>
void PRINTF(const char* format, Values... values) {
  printf(format, values...);
}

}  // namespace AscendC
