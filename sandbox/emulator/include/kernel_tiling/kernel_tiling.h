// The tiling structs of the high-level calls. Host code includes this to fill them.
#pragma once

#include <cstddef>
#include <cstdint>

// Kernels use the fields, and an operator project's host their accessors.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name
#define OPSMITH_FIELD(type, name) \
  type name = 0;                  \
  void set_##name(type value) {   \
    name = value;                 \
  }                               \
  type get_##name() const {       \
    return name;                  \
  }
// NOLINTEND(bugprone-macro-parentheses)

// A host's struct is the kernel's here, so saving one is a copy. It writes nothing if the buffer is too small.
#define OPSMITH_SAVING                                                          \
  size_t GetDataSize() const {                                                  \
    return sizeof *this;                                                        \
  }                                                                             \
  void SaveToBuffer(void* buffer, size_t capacity) const {                      \
    if (capacity >= sizeof *this) __builtin_memcpy(buffer, this, sizeof *this); \
  }

// The emulator reads the shapes, the base block, isBias and iterateOrder; the rest tunes the chip's buffering.
struct TCubeTiling {
  OPSMITH_FIELD(int32_t, usedCoreNum)
  OPSMITH_FIELD(int32_t, M)
  OPSMITH_FIELD(int32_t, N)
  OPSMITH_FIELD(int32_t, Ka)
  OPSMITH_FIELD(int32_t, Kb)
  OPSMITH_FIELD(int32_t, singleCoreM)
  OPSMITH_FIELD(int32_t, singleCoreN)
  OPSMITH_FIELD(int32_t, singleCoreK)
  OPSMITH_FIELD(int32_t, baseM)
  OPSMITH_FIELD(int32_t, baseN)
  OPSMITH_FIELD(int32_t, baseK)
  OPSMITH_FIELD(int32_t, depthA1)
  OPSMITH_FIELD(int32_t, depthB1)
  OPSMITH_FIELD(int32_t, stepM)
  OPSMITH_FIELD(int32_t, stepN)
  OPSMITH_FIELD(int32_t, isBias)
  OPSMITH_FIELD(int32_t, transLength)
  OPSMITH_FIELD(int32_t, iterateOrder)
  OPSMITH_FIELD(int32_t, shareMode)
  OPSMITH_FIELD(int32_t, shareL1Size)
  OPSMITH_FIELD(int32_t, shareL0CSize)
  OPSMITH_FIELD(int32_t, shareUbSize)
  OPSMITH_FIELD(int32_t, batchM)
  OPSMITH_FIELD(int32_t, batchN)
  OPSMITH_FIELD(int32_t, singleBatchM)
  OPSMITH_FIELD(int32_t, singleBatchN)
  OPSMITH_FIELD(int32_t, stepKa)
  OPSMITH_FIELD(int32_t, stepKb)
  OPSMITH_FIELD(int32_t, dbL0A)
  OPSMITH_FIELD(int32_t, dbL0B)
  OPSMITH_FIELD(int32_t, dbL0C)
  OPSMITH_FIELD(int32_t, BatchNum)
  OPSMITH_SAVING
};

// The emulator reads srcM and srcK, and only when the call gives no SoftMaxShapeInfo.
struct SoftMaxTiling {
  OPSMITH_FIELD(uint32_t, srcM)
  OPSMITH_FIELD(uint32_t, srcK)
  OPSMITH_FIELD(uint32_t, srcSize)
  OPSMITH_FIELD(uint32_t, outMaxM)
  OPSMITH_FIELD(uint32_t, outMaxK)
  OPSMITH_FIELD(uint32_t, outMaxSize)
  OPSMITH_FIELD(uint32_t, splitM)
  OPSMITH_FIELD(uint32_t, splitK)
  OPSMITH_FIELD(uint32_t, splitSize)
  OPSMITH_FIELD(uint32_t, reduceM)
  OPSMITH_FIELD(uint32_t, reduceK)
  OPSMITH_FIELD(uint32_t, reduceSize)
  OPSMITH_FIELD(uint32_t, rangeM)
  OPSMITH_FIELD(uint32_t, tailM)
  OPSMITH_FIELD(uint32_t, tailSplitSize)
  OPSMITH_FIELD(uint32_t, tailReduceSize)
  OPSMITH_SAVING
};

// The emulator reads the four lengths.
struct RmsNormTiling {
  OPSMITH_FIELD(uint32_t, bLength)
  OPSMITH_FIELD(uint32_t, sLength)
  OPSMITH_FIELD(uint32_t, hLength)
  OPSMITH_FIELD(uint32_t, originalHLength)
  OPSMITH_FIELD(float, reciprocalOfHLength)
  OPSMITH_FIELD(uint32_t, mainBshLength)
  OPSMITH_FIELD(uint32_t, mainBsLength)
  OPSMITH_FIELD(uint32_t, mainBsLengthAlign)
  OPSMITH_FIELD(uint32_t, loopRound)
  OPSMITH_FIELD(uint32_t, inputTailPos)
  OPSMITH_FIELD(uint32_t, tailBshLength)
  OPSMITH_FIELD(uint32_t, tailBsLength)
  OPSMITH_SAVING
};

// The vendor's have more fields, which plan the scratch space and which kernels only pass on.
struct LayerNormTiling {
  OPSMITH_FIELD(uint32_t, bLength)
  OPSMITH_FIELD(uint32_t, sLength)
  OPSMITH_FIELD(uint32_t, hLength)
  OPSMITH_FIELD(uint32_t, originalHLength)
  OPSMITH_FIELD(uint32_t, inputXSize)
  OPSMITH_FIELD(uint32_t, meanVarSize)
  OPSMITH_FIELD(uint32_t, tmpBufSize)
  OPSMITH_SAVING
};

struct LayerNormSeparateTiling {
  OPSMITH_FIELD(uint32_t, aLength)
  OPSMITH_FIELD(uint32_t, rLength)
  OPSMITH_FIELD(uint32_t, inputXSize)
  OPSMITH_FIELD(uint32_t, meanVarSize)
  OPSMITH_FIELD(uint32_t, tmpBufSize)
  OPSMITH_SAVING
};

struct TopkTiling {
  OPSMITH_FIELD(int32_t, tmpLocalSize)
  OPSMITH_FIELD(int32_t, allDataSize)
  OPSMITH_FIELD(int32_t, kAlignFourBytes)
  OPSMITH_FIELD(int32_t, kAlignTwoBytes)
  OPSMITH_SAVING
};

#undef OPSMITH_FIELD
#undef OPSMITH_SAVING

using LogSoftMaxTiling = SoftMaxTiling;

namespace AscendC::tiling {
using ::LayerNormSeparateTiling;
using ::LayerNormTiling;
using ::LogSoftMaxTiling;
using ::RmsNormTiling;
using ::SoftMaxTiling;
using ::TCubeTiling;
using ::TopkTiling;
}  // namespace AscendC::tiling

namespace optiling {
using namespace AscendC::tiling;
}  // namespace optiling

namespace AscendC {
enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };
}  // namespace AscendC
