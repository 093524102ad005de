// The part of a Matmul tiling that changes only speed.
#pragma once

#include "kernel_tiling/kernel_tiling.h"

namespace opsmith::emulator {

// Gives each operand two buffers in L1, of as many base blocks along the depth as fit, up to four.
constexpr void fill_l1(TCubeTiling& tiling, int64_t element_bytes) {
  constexpr int64_t l1_bytes = 512 << 10;
  const int64_t step_bytes = (int64_t{tiling.baseM} + tiling.baseN) * tiling.baseK * element_bytes;
  int32_t steps = 4;
  while (steps > 1 && (2 * steps * step_bytes > l1_bytes || (steps - 1) * int64_t{tiling.baseK} >= tiling.singleCoreK))
    steps /= 2;
  tiling.stepM = tiling.stepN = 1;
  tiling.stepKa = tiling.stepKb = steps;
  tiling.depthA1 = tiling.depthB1 = 2 * steps;
}

}  // namespace opsmith::emulator
