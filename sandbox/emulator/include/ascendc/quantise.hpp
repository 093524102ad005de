// Quantisation to int8_t, and the ways back from sums (AscendDequant) and from weights (AscendAntiQuant).
#pragma once

#include "ascendc/vector_state.hpp"
#include "opsmith/layer_calls.hpp"

namespace AscendC {

// Its counts repeat a call's arguments, as constants.
struct AscendQuantConfig {
  constexpr AscendQuantConfig() = default;
  constexpr AscendQuantConfig(uint32_t count, uint32_t offsets, uint32_t scales, uint32_t scratch_bytes)
      : calcCount(count), offsetCount(offsets), scaleCount(scales), workLocalSize(scratch_bytes) {}

  uint32_t calcCount = 0;
  uint32_t offsetCount = 0;
  uint32_t scaleCount = 0;
  uint32_t workLocalSize = 0;
};
inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG;

enum class DeQuantMode { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };

struct DequantParams {
  uint32_t m;
  uint32_t n;
  uint32_t calCount;
};

struct AntiQuantShapeInfo {
  uint32_t offsetHeight = 0;
  uint32_t offsetWidth = 0;
  uint32_t scaleHeight = 0;
  uint32_t scaleWidth = 0;
};

}  // namespace AscendC

namespace opsmith::emulator {

inline Coefficient coefficient(float value) {
  return {nullptr, value};
}

template <typename T>
Coefficient coefficient(const AscendC::LocalTensor<T>& tensor) {
  return {&tensor.ref(), 0};
}

template <typename To, typename Scale, AscendC::DeQuantMode mode>
void dequantise_as(const Call& call, const LocalRef& dst, const LocalRef& src, Coefficient scale,
                   const LocalRef* scratch, AscendC::DequantParams params) {
  static_assert(
      std::is_same_v<To, half> ? std::is_same_v<Scale, uint64_t>
                               : is_one_of<To, float, bfloat16_t> && is_one_of<Scale, float, bfloat16_t>,
      "AscendDequant: A2 gives half with uint64_t scales, and float or bfloat16_t with scales of either type");
  const uint32_t count = params.calCount;
  if (mode == AscendC::DeQuantMode::DEQUANT_WITH_SINGLE_ROW && params.m == 1 && count > 0 &&
      count * sizeof(To) % block_bytes == 0 && params.n % count == 0) {
    params = {params.n / count, count, count};
  }
  use_scratch(call, scratch);
  dequantise_rows(call, dst, src, scale, {params.m, params.n}, count);
}

// src is [k, n], or [n, k] if transposed. The groups lie along k.
template <typename From, typename To, bool is_transposed, typename Scale>
void anti_quantise(const Call& call, const AscendC::LocalTensor<To>& dst, const AscendC::LocalTensor<From>& src,
                   Coefficient offset, const Scale& scale, const LocalRef* scratch, int64_t k,
                   const AscendC::AntiQuantShapeInfo& info) {
  static_assert(is_one_of<From, int8_t, AscendC::int4b_t> && is_one_of<To, half, bfloat16_t>,
                "AscendAntiQuant: A2 widens int8_t or int4b_t to half or bfloat16_t");
  if (k == 0 || src.GetSize() % k != 0) raise_fault(call, "needs a k that divides the size of src");
  const int64_t n = src.GetSize() / k;
  Shape groups{1, 1};
  if constexpr (!std::is_same_v<Scale, To>) {
    const ShapeInfo attached = scale.GetShapeInfo();
    int64_t count = is_transposed ? info.scaleWidth : info.scaleHeight;
    if (count == 0 && attached.shapeDim == 2) count = attached.shape[is_transposed ? 1 : 0];
    if (count == 0 && n > 0) count = scale.GetSize() / n;
    groups = is_transposed ? Shape{n, count} : Shape{count, n};
  }
  use_scratch(call, scratch);
  widen_weights(call, dst.ref(), src.ref(), coefficient(scale), offset, is_transposed ? Shape{n, k} : Shape{k, n},
                groups);
}

}  // namespace opsmith::emulator

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parameter lists
#define OPSMITH_LIST(...) __VA_ARGS__
#define OPSMITH_QUANT(scratch, SCRATCH, PARAMETERS, count, columns)                                              \
  template <typename T, bool isReuseSource = false, const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG>  \
  void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,                                    \
                   OPSMITH_LIST SCRATCH OPSMITH_LIST PARAMETERS, emulator::Site site = emulator::Site::here()) { \
    OPSMITH_FLOATS(AscendQuant);                                                                                 \
    emulator::use_scratch({"AscendQuant", site}, scratch);                                                       \
    emulator::quantise({"AscendQuant", site}, dst.ref(), src.ref(), emulator::coefficient(scale),                \
                       emulator::coefficient(offset), config.calcCount != 0 ? config.calcCount : count,          \
                       config.scaleCount != 0 ? config.scaleCount : columns);                                    \
  }
#define OPSMITH_DEQUANT(scratch, SCALE, PARAMETERS, ...)                                              \
  template <typename To, typename Scale, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>     \
  void AscendDequant(const LocalTensor<To>& dst, const LocalTensor<int32_t>& src, const SCALE& scale, \
                     OPSMITH_LIST PARAMETERS emulator::Site site = emulator::Site::here()) {          \
    emulator::dequantise_as<To, Scale, mode>({"AscendDequant", site}, dst.ref(), src.ref(),           \
                                             emulator::coefficient(scale), scratch, __VA_ARGS__);     \
  }
#define OPSMITH_ANTI_QUANT(scratch, PARAMETERS, offset)                                                                \
  template <typename From, typename To, bool isTranspose>                                                              \
  void AscendAntiQuant(const LocalTensor<To>& dst, const LocalTensor<From>& src, OPSMITH_LIST PARAMETERS uint32_t k,   \
                       const AntiQuantShapeInfo& info = {}, emulator::Site site = emulator::Site::here()) {            \
    emulator::anti_quantise<From, To, isTranspose>({"AscendAntiQuant", site}, dst, src, emulator::coefficient(offset), \
                                                   scale, scratch, k, info);                                           \
  }

// The forms with and without a scratch tensor, which the last arguments declare.
#define OPSMITH_QUANTISERS(scratch, ...)                                                                            \
  OPSMITH_QUANT(scratch, (__VA_ARGS__), (float scale, float offset), src.GetSize(), 0)                              \
  OPSMITH_QUANT(scratch, (__VA_ARGS__), (float scale, float offset, uint32_t count), count, 0)                      \
  OPSMITH_QUANT(scratch, (__VA_ARGS__), (const LocalTensor<T>& scale, T offset), src.GetSize(), scale.GetSize())    \
  OPSMITH_QUANT(scratch, (__VA_ARGS__), (const LocalTensor<T>& scale, T offset, uint32_t scales, uint32_t count),   \
                count, scales)                                                                                      \
  OPSMITH_QUANT(scratch, (__VA_ARGS__), (const LocalTensor<T>& scale, const LocalTensor<T>& offset), src.GetSize(), \
                scale.GetSize())                                                                                    \
  OPSMITH_QUANT(scratch, (__VA_ARGS__),                                                                             \
                (const LocalTensor<T>& scale, const LocalTensor<T>& offset, uint32_t scales, uint32_t /*offsets*/,  \
                 uint32_t count),                                                                                   \
                count, scales)                                                                                      \
  OPSMITH_DEQUANT(scratch, Scale, (__VA_ARGS__ DequantParams params, ), params)                                     \
  OPSMITH_DEQUANT(scratch, LocalTensor<Scale>, (__VA_ARGS__ DequantParams params, ), params)                        \
  OPSMITH_DEQUANT(scratch, LocalTensor<Scale>, (__VA_ARGS__ uint32_t count, ), {1, src.GetSize(), count})           \
  OPSMITH_DEQUANT(scratch, LocalTensor<Scale>, (__VA_ARGS__),                                                       \
                  {1, src.GetSize(), ::min(src.GetSize(), scale.GetSize())})                                        \
  OPSMITH_ANTI_QUANT(scratch, (const LocalTensor<To>& offset, const LocalTensor<To>& scale, __VA_ARGS__), offset)   \
  OPSMITH_ANTI_QUANT(scratch, (To offset, To scale, __VA_ARGS__), offset)
// NOLINTEND(bugprone-macro-parentheses)

OPSMITH_QUANTISERS(nullptr, )
OPSMITH_QUANTISERS(&scratch.ref(), const LocalTensor<uint8_t>& scratch, )
OPSMITH_ANTI_QUANT(&scratch.ref(), (const LocalTensor<To>& scale, const LocalTensor<uint8_t>& scratch, ), 0)
OPSMITH_ANTI_QUANT(&scratch.ref(), (To scale, const LocalTensor<uint8_t>& scratch, ), 0)

#undef OPSMITH_LIST
#undef OPSMITH_QUANT
#undef OPSMITH_DEQUANT
#undef OPSMITH_ANTI_QUANT
#undef OPSMITH_QUANTISERS

}  // namespace AscendC
