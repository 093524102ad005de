// How much scratch space a host should set aside for each high-level call. The sizes are estimates that are enough
// here: a float copy of a repeat (for SoftMax, of a row) at least, and of the whole tensor at most.
#pragma once

#include "graph/types.h"
#include "kernel_tiling/kernel_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace opsmith::emulator {

constexpr uint32_t least_scratch = 256;

constexpr uint32_t scratch_for(int64_t elements) {
  return static_cast<uint32_t>((elements + 63) / 64 * 256 + least_scratch);
}

inline void scratch_range(int64_t elements, uint32_t& most, uint32_t& least) {
  most = scratch_for(elements);
  least = least_scratch;
}

inline uint32_t last_length(const ge::Shape& shape) {
  return static_cast<uint32_t>(shape.GetDim(shape.GetDimNum() - 1));
}

// Two lists of records of 8 bytes, to merge one row back and forth.
constexpr uint32_t top_k_scratch(int32_t inner) {
  return 2 * 8 * inner;
}

inline void scratch_factor(uint32_t element_bytes, uint32_t& copies, uint32_t& extra_bytes) {
  copies = element_bytes == 2 ? 2 : 1;
  extra_bytes = 2 * least_scratch;
}

}  // namespace opsmith::emulator

namespace AscendC {

namespace emulator = ::opsmith::emulator;

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

enum class ReducePattern : uint32_t { AR, RA };

#define OPSMITH_RANGE(Function)                                                                                    \
  inline void Function(const ge::Shape& shape, uint32_t /*element_bytes*/, bool /*reuses_source*/, uint32_t& most, \
                       uint32_t& least) {                                                                          \
    emulator::scratch_range(shape.GetShapeSize(), most, least);                                                    \
  }
#define OPSMITH_FACTOR(Name)                                                                                    \
  inline void Get##Name##TmpBufferFactorSize(uint32_t element_bytes, uint32_t& copies, uint32_t& extra_bytes) { \
    emulator::scratch_factor(element_bytes, copies, extra_bytes);                                               \
  }
#define OPSMITH_MATHS(Name) OPSMITH_RANGE(Get##Name##MaxMinTmpSize) OPSMITH_FACTOR(Name)
#define OPSMITH_REDUCTION(Name)                                                                                       \
  inline void Get##Name##MaxMinTmpSize(const ge::Shape& shape, ge::DataType /*type*/, ReducePattern /*pattern*/,      \
                                       bool /*is_padded*/, bool /*reuses_source*/, uint32_t& most, uint32_t& least) { \
    emulator::scratch_range(shape.GetShapeSize(), most, least);                                                       \
  }
// The rest are the parameters after the shape.
#define OPSMITH_ROWS(Name, ...)                                                \
  inline uint32_t Get##Name##MinTmpSize(const ge::Shape& shape, __VA_ARGS__) { \
    return emulator::scratch_for(shape.GetDim(shape.GetDimNum() - 1));         \
  }                                                                            \
  inline uint32_t Get##Name##MaxTmpSize(const ge::Shape& shape, __VA_ARGS__) { \
    return emulator::scratch_for(shape.GetShapeSize());                        \
  }

OPSMITH_MATHS(Acos)
OPSMITH_MATHS(Acosh)
OPSMITH_MATHS(Asin)
OPSMITH_MATHS(Asinh)
OPSMITH_MATHS(Atan)
OPSMITH_MATHS(Atanh)
OPSMITH_MATHS(Axpy)
OPSMITH_MATHS(Ceil)
OPSMITH_MATHS(Clamp)
OPSMITH_MATHS(Cos)
OPSMITH_MATHS(Cosh)
OPSMITH_MATHS(Erf)
OPSMITH_MATHS(Erfc)
OPSMITH_MATHS(Exp)
OPSMITH_MATHS(Floor)
OPSMITH_MATHS(Fmod)
OPSMITH_MATHS(Frac)
OPSMITH_MATHS(GeGLU)
OPSMITH_MATHS(Lgamma)
OPSMITH_MATHS(Log)
OPSMITH_MATHS(Log2)
OPSMITH_MATHS(Log10)
OPSMITH_MATHS(Sign)
OPSMITH_MATHS(Sin)
OPSMITH_MATHS(Sinh)
OPSMITH_MATHS(Tan)
OPSMITH_MATHS(Tanh)
OPSMITH_MATHS(Trunc)
OPSMITH_MATHS(Xor)
OPSMITH_RANGE(GetLayerNormMaxMinTmpSize)
OPSMITH_RANGE(GetReGluMaxMinTmpSize)
OPSMITH_RANGE(GetSigmoidMaxMinTmpSize)
OPSMITH_RANGE(GetSiluTmpSize)
OPSMITH_RANGE(GetSwishTmpSize)
OPSMITH_FACTOR(Mean)
OPSMITH_FACTOR(SwiGLU)
OPSMITH_REDUCTION(ReduceSum)
OPSMITH_REDUCTION(ReduceMean)
OPSMITH_REDUCTION(ReduceProd)
OPSMITH_REDUCTION(ReduceMax)
OPSMITH_REDUCTION(ReduceMin)
OPSMITH_ROWS(Gelu, uint32_t /*element_bytes*/)
OPSMITH_ROWS(SoftMax, uint32_t /*element_bytes*/, bool /*reuses_source*/)
OPSMITH_ROWS(LogSoftMax, uint32_t /*element_bytes*/, bool /*reuses_source*/)
OPSMITH_ROWS(SoftMaxFlashV2, uint32_t /*element_bytes*/, uint32_t /*statistic_bytes*/, bool /*updates*/,
             bool /*is_basic_block*/ = false, bool /*broadcasts_output*/ = false)
#undef OPSMITH_RANGE
#undef OPSMITH_FACTOR
#undef OPSMITH_MATHS
#undef OPSMITH_REDUCTION
#undef OPSMITH_ROWS

inline void GetGeluMaxMinTmpSize(const ge::Shape& shape, uint32_t /*element_bytes*/, uint32_t& most, uint32_t& least) {
  emulator::scratch_range(shape.GetShapeSize(), most, least);
}

inline void GetSwiGLUMaxMinTmpSize(const ge::Shape& shape, uint32_t /*element_bytes*/, uint32_t& most, uint32_t& least,
                                   bool /*reuses_source*/) {
  emulator::scratch_range(shape.GetShapeSize(), most, least);
}

inline void GetPowerMaxMinTmpSize(const ge::Shape& bases, const ge::Shape& exponents, bool /*is_integer*/,
                                  uint32_t /*element_bytes*/, bool /*reuses_source*/, uint32_t& most, uint32_t& least) {
  const ge::Shape& larger = bases.GetShapeSize() > exponents.GetShapeSize() ? bases : exponents;
  emulator::scratch_range(larger.GetShapeSize(), most, least);
}

inline void GetPowerTmpBufferFactorSize(bool /*base_is_tensor*/, bool /*exponent_is_tensor*/, bool /*is_integer*/,
                                        uint32_t element_bytes, uint32_t& copies, uint32_t& extra_bytes) {
  emulator::scratch_factor(element_bytes, copies, extra_bytes);
}

inline void GetRoundMaxMinTmpSize(const platform_ascendc::PlatformAscendC& /*chip*/, const ge::Shape& shape,
                                  uint32_t /*element_bytes*/, bool /*reuses_source*/, uint32_t& most, uint32_t& least) {
  emulator::scratch_range(shape.GetShapeSize(), most, least);
}

inline void GetRoundTmpBufferFactorSize(const platform_ascendc::PlatformAscendC& /*chip*/, uint32_t element_bytes,
                                        uint32_t& copies, uint32_t& extra_bytes) {
  emulator::scratch_factor(element_bytes, copies, extra_bytes);
}

inline void GetCumSumMaxMinTmpSize(const ge::Shape& shape, uint32_t /*element_bytes*/, bool /*is_last_axis*/,
                                   bool /*reuses_source*/, uint32_t& most, uint32_t& least) {
  emulator::scratch_range(shape.GetShapeSize(), most, least);
}

inline void GetSumMaxMinTmpSize(uint32_t columns, uint32_t /*element_bytes*/, bool /*reuses_source*/, uint32_t& most,
                                uint32_t& least) {
  emulator::scratch_range(columns, most, least);
}

inline void GetMeanMaxMinTmpSize(uint32_t columns, uint32_t /*element_bytes*/, uint32_t /*sum_bytes*/,
                                 bool /*reuses_source*/, uint32_t& most, uint32_t& least) {
  emulator::scratch_range(columns, most, least);
}

inline void GetBroadCastMaxMinTmpSize(const platform_ascendc::PlatformAscendC& /*chip*/, const ge::Shape& /*from*/,
                                      const ge::Shape& to, uint32_t /*element_bytes*/, bool /*reuses_source*/,
                                      uint32_t& most, uint32_t& least) {
  emulator::scratch_range(to.GetShapeSize(), most, least);
}

inline void GetArithProgressionMaxMinTmpSize(uint32_t& most, uint32_t& least) {
  emulator::scratch_range(0, most, least);
}

inline void GetArangeMaxMinTmpSize(uint32_t& most, uint32_t& least) {
  GetArithProgressionMaxMinTmpSize(most, least);
}

inline void GetLayerNormMaxMinTmpSize(const ge::Shape& shape, uint32_t /*element_bytes*/, bool /*reuses_source*/,
                                      bool /*gives_rstd*/, bool /*only_output*/, uint32_t& most, uint32_t& least) {
  emulator::scratch_range(shape.GetShapeSize(), most, least);
}

inline bool GetRmsNormMaxMinTmpSize(const ge::Shape& shape, uint32_t /*element_bytes*/, uint32_t& most, uint32_t& least,
                                    bool is_basic_block = false) {
  const int64_t columns = emulator::last_length(shape);
  if (shape.GetShapeSize() <= 0 || columns == 0) return false;
  emulator::scratch_range(shape.GetShapeSize(), most, least);
  return !is_basic_block || (columns % 64 == 0 && columns < 2048 && shape.GetShapeSize() / columns % 8 == 0);
}

inline bool GetTopKMaxMinTmpSize(const platform_ascendc::PlatformAscendC& /*chip*/, int32_t inner, int32_t /*rows*/,
                                 bool /*reuses_source*/, bool /*has_indices*/, TopKMode /*mode*/, bool /*largest*/,
                                 uint32_t /*element_bytes*/, uint32_t& most, uint32_t& least) {
  most = least = emulator::top_k_scratch(inner);
  return true;
}

inline void GetAscendQuantMaxMinTmpSize(const ge::Shape& shape, uint32_t /*element_bytes*/, uint32_t& most,
                                        uint32_t& least) {
  emulator::scratch_range(shape.GetShapeSize(), most, least);
}

inline void GetAscendDequantMaxMinTmpSize(const ge::Shape& shape, uint32_t /*element_bytes*/, uint32_t& most,
                                          uint32_t& least) {
  emulator::scratch_range(shape.GetShapeSize(), most, least);
}

inline void GetAscendAntiQuantMaxMinTmpSize(const ge::Shape& shape, const ge::Shape& /*scales*/, bool /*is_transposed*/,
                                            ge::DataType /*from*/, ge::DataType /*to*/, uint32_t& most,
                                            uint32_t& least) {
  emulator::scratch_range(shape.GetShapeSize(), most, least);
}

// A record of 8 bytes for each score, in whole groups of 32.
inline uint32_t GetSortTmpSize(const platform_ascendc::PlatformAscendC& /*chip*/, uint32_t count,
                               uint32_t /*element_bytes*/) {
  return (count + 31) / 32 * 32 * 8;
}

inline uint32_t GetConcatTmpSize(const platform_ascendc::PlatformAscendC& /*chip*/, uint32_t /*count*/,
                                 uint32_t /*element_bytes*/) {
  return emulator::least_scratch;
}

}  // namespace AscendC
