// The high-level maths and activation calls. Their scratch tensors are accepted and left untouched.
#pragma once

#include "ascendc/vector_state.hpp"
#include "kernel_tiling/kernel_tiling.h"

namespace AscendC {

// The trailing flags (isReuseSource, highPrecision) choose between implementations on the chip.
#define OPSMITH_MATHS(Name, op, may_overlap)                                                                      \
  template <typename T, bool... flags>                                                                            \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count,                                 \
            emulator::Site site = emulator::Site::here()) {                                                       \
    OPSMITH_FLOATS(Name);                                                                                         \
    if (!(may_overlap)) emulator::note_if_overlapping({#Name, site}, dst.ref(), src.ref(), count);                \
    emulator::map_unary({#Name, site}, emulator::Op::op, {dst.ref()}, {src.ref()},                                \
                        emulator::Extent::of_count(static_cast<int32_t>(count)));                                 \
  }                                                                                                               \
  template <typename T, bool... flags>                                                                            \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, emulator::Site site = emulator::Site::here()) { \
    Name(dst, src, src.GetSize(), site);                                                                          \
  }                                                                                                               \
  template <typename T, bool... flags>                                                                            \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& /*scratch*/,        \
            uint32_t count, emulator::Site site = emulator::Site::here()) {                                       \
    Name(dst, src, count, site);                                                                                  \
  }                                                                                                               \
  template <typename T, bool... flags>                                                                            \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& /*scratch*/,        \
            emulator::Site site = emulator::Site::here()) {                                                       \
    Name(dst, src, src.GetSize(), site);                                                                          \
  }

OPSMITH_MATHS(Tanh, tanh, false)
OPSMITH_MATHS(Sigmoid, sigmoid, false)
OPSMITH_MATHS(Log, ln, false)
OPSMITH_MATHS(Log2, log2, false)
OPSMITH_MATHS(Log10, log10, false)
OPSMITH_MATHS(Erf, erf, false)
OPSMITH_MATHS(Sin, sin, false)
OPSMITH_MATHS(Cos, cos, false)
OPSMITH_MATHS(Silu, silu, false)
OPSMITH_MATHS(Sign, sign, false)
OPSMITH_MATHS(Floor, floor, false)
OPSMITH_MATHS(Ceil, ceil, false)
OPSMITH_MATHS(Round, round, true)
OPSMITH_MATHS(Trunc, trunc, true)
OPSMITH_MATHS(Gelu, gelu, true)
OPSMITH_MATHS(FasterGelu, faster_gelu, true)
OPSMITH_MATHS(FasterGeluV2, faster_gelu_v2, true)
#undef OPSMITH_MATHS

template <typename T, bool isReuseSource = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count, const T& beta,
           emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(Swish);
  emulator::note_if_overlapping({"Swish", site}, dst.ref(), src.ref(), count);
  emulator::map_scalar({"Swish", site}, emulator::Op::swish, {dst.ref()}, {src.ref()}, emulator::Scalar::of(beta),
                       emulator::Extent::of_count(count));
}

template <typename T, bool isReuseSource = false>
void Power(const LocalTensor<T>& dst, const LocalTensor<T>& base, const LocalTensor<T>& exponent, int32_t count,
           emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(Power);
  emulator::note_if_overlapping({"Power", site}, dst.ref(), base.ref(), count);
  emulator::map_binary({"Power", site}, emulator::Op::power, {dst.ref()}, {base.ref()}, {exponent.ref()},
                       emulator::Extent::of_count(count));
}

template <typename T, bool isReuseSource = false>
void Power(const LocalTensor<T>& dst, const LocalTensor<T>& base, const T& exponent, int32_t count,
           emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(Power);
  emulator::note_if_overlapping({"Power", site}, dst.ref(), base.ref(), count);
  emulator::map_scalar({"Power", site}, emulator::Op::power, {dst.ref()}, {base.ref()}, emulator::Scalar::of(exponent),
                       emulator::Extent::of_count(count));
}

struct SoftMaxShapeInfo {
  uint32_t srcM = 0;
  uint32_t srcK = 0;
  uint32_t oriSrcM = 0;
  uint32_t oriSrcK = 0;
};

}  // namespace AscendC

namespace opsmith::emulator {

template <typename T>
void softmax(Site site, const AscendC::LocalTensor<T>& dst, const LocalRef* sums, const LocalRef* maxima,
             const AscendC::LocalTensor<T>& src, const SoftMaxTiling& tiling, const AscendC::SoftMaxShapeInfo& shape) {
  OPSMITH_FLOATS(SoftMax);
  const Shape padded = shape.srcM == 0 ? Shape{tiling.srcM, tiling.srcK} : Shape{shape.srcM, shape.srcK};
  const Shape valid = shape.oriSrcM == 0 ? padded : Shape{shape.oriSrcM, shape.oriSrcK};
  softmax({"SoftMax", site}, dst.ref(), sums, maxima, src.ref(), padded, valid);
}

}  // namespace opsmith::emulator

namespace AscendC {

template <typename T, bool... flags>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SoftMaxTiling& tiling,
             const SoftMaxShapeInfo& shape = {}, emulator::Site site = emulator::Site::here()) {
  emulator::softmax(site, dst, nullptr, nullptr, src, tiling, shape);
}

template <typename T, bool... flags>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& /*scratch*/,
             const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {},
             emulator::Site site = emulator::Site::here()) {
  emulator::softmax(site, dst, nullptr, nullptr, src, tiling, shape);
}

template <typename T, bool... flags, typename U>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<U>& sums, const LocalTensor<U>& maxima,
             const LocalTensor<T>& src, const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {},
             emulator::Site site = emulator::Site::here()) {
  static_assert(emulator::is_one_of<U, T, float>, "SoftMax: the sums and maxima must have src's type, or be float");
  emulator::softmax(site, dst, &sums.ref(), &maxima.ref(), src, tiling, shape);
}

template <typename T, bool... flags, typename U>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<U>& sums, const LocalTensor<U>& maxima,
             const LocalTensor<T>& src, const LocalTensor<uint8_t>& /*scratch*/, const SoftMaxTiling& tiling,
             const SoftMaxShapeInfo& shape = {}, emulator::Site site = emulator::Site::here()) {
  SoftMax(dst, sums, maxima, src, tiling, shape, site);
}

}  // namespace AscendC
