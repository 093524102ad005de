// The tiling structs of the high-level calls. Host code includes this to fill them.
#pragma once

#include <cstdint>

// The emulator reads the shapes, the base block, isBias and iterateOrder; the rest tunes the chip's buffering.
struct TCubeTiling {
  int32_t usedCoreNum = 0;
  int32_t M = 0, N = 0, Ka = 0, Kb = 0;
  int32_t singleCoreM = 0, singleCoreN = 0, singleCoreK = 0;
  int32_t baseM = 0, baseN = 0, baseK = 0;
  int32_t depthA1 = 0, depthB1 = 0;
  int32_t stepM = 0, stepN = 0;
  int32_t isBias = 0;
  int32_t transLength = 0;
  int32_t iterateOrder = 0;
  int32_t shareMode = 0, shareL1Size = 0, shareL0CSize = 0, shareUbSize = 0;
  int32_t batchM = 0, batchN = 0, singleBatchM = 0, singleBatchN = 0;
  int32_t stepKa = 0, stepKb = 0;
  int32_t dbL0A = 0, dbL0B = 0, dbL0C = 0;
};

// The emulator reads srcM and srcK, and only when the call gives no SoftMaxShapeInfo.
struct SoftMaxTiling {
  uint32_t srcM = 0, srcK = 0, srcSize = 0;
  uint32_t outMaxM = 0, outMaxK = 0, outMaxSize = 0;
  uint32_t splitM = 0, splitK = 0, splitSize = 0;
  uint32_t reduceM = 0, reduceK = 0, reduceSize = 0;
  uint32_t rangeM = 0, tailM = 0, tailSplitSize = 0, tailReduceSize = 0;
};

namespace AscendC::tiling {
using ::SoftMaxTiling;
using ::TCubeTiling;
}  // namespace AscendC::tiling
