// SoftMax and its relatives, over the rows of a matrix. A statistic has a block for each row, filled with its value.
#pragma once

#include "ascendc/vector_state.hpp"
#include "kernel_tiling/kernel_tiling.h"

namespace AscendC {

struct SoftMaxShapeInfo {
  uint32_t srcM = 0;
  uint32_t srcK = 0;
  uint32_t oriSrcM = 0;
  uint32_t oriSrcK = 0;
};

}  // namespace AscendC

namespace opsmith::emulator {

template <typename T, typename Statistic, bool is_nz>
Softmax softmax_form(Softmax::Kind kind, const SoftMaxTiling& tiling, const AscendC::SoftMaxShapeInfo& shape) {
  OPSMITH_FLOATS(SoftMax);
  static_assert(is_one_of<Statistic, T, float>, "SoftMax: the sums and maxima must have src's type, or be float");
  static_assert(!is_nz, "SoftMax on the NZ format is not in the emulator");
  const Shape padded = shape.srcM == 0 ? Shape{tiling.srcM, tiling.srcK} : Shape{shape.srcM, shape.srcK};
  return {kind, padded, shape.oriSrcM == 0 ? padded : Shape{shape.oriSrcM, shape.oriSrcK}};
}

}  // namespace opsmith::emulator

namespace AscendC {

// The forms with and without a scratch tensor, which SCRATCH declares.
#define OPSMITH_SOFTMAX_TAIL \
  const SoftMaxTiling &tiling, const SoftMaxShapeInfo &shape = {}, emulator::Site site = emulator::Site::here()
#define OPSMITH_SOFTMAXES(scratch, ...)                                                                              \
  template <typename T, bool isReuseSource = false, bool isBasicBlock = false>                                       \
  void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, __VA_ARGS__ OPSMITH_SOFTMAX_TAIL) {             \
    emulator::use_scratch({"SoftMax", site}, scratch);                                                               \
    emulator::softmax({"SoftMax", site}, dst.ref(), src.ref(),                                                       \
                      emulator::softmax_form<T, T, false>(emulator::Softmax::Kind::plain, tiling, shape));           \
  }                                                                                                                  \
  template <typename T, bool isReuseSource = false, bool isBasicBlock = false, bool isNz = false, typename U>        \
  void SoftMax(const LocalTensor<T>& dst, const LocalTensor<U>& sums, const LocalTensor<U>& maxima,                  \
               const LocalTensor<T>& src, __VA_ARGS__ OPSMITH_SOFTMAX_TAIL) {                                        \
    auto form = emulator::softmax_form<T, U, isNz>(emulator::Softmax::Kind::plain, tiling, shape);                   \
    form.sums = &sums.ref();                                                                                         \
    form.maxima = &maxima.ref();                                                                                     \
    emulator::use_scratch({"SoftMax", site}, scratch);                                                               \
    emulator::softmax({"SoftMax", site}, dst.ref(), src.ref(), form);                                                \
  }                                                                                                                  \
  template <typename T, bool isReuseSource = false, bool isBasicBlock = false, bool isNz = false, typename U>        \
  void SimpleSoftMax(const LocalTensor<T>& dst, const LocalTensor<U>& sums, const LocalTensor<U>& maxima,            \
                     const LocalTensor<T>& src, __VA_ARGS__ OPSMITH_SOFTMAX_TAIL) {                                  \
    auto form = emulator::softmax_form<T, U, isNz>(emulator::Softmax::Kind::from_statistics, tiling, shape);         \
    form.earlier_sums = &sums.ref();                                                                                 \
    form.earlier_maxima = &maxima.ref();                                                                             \
    emulator::use_scratch({"SimpleSoftMax", site}, scratch);                                                         \
    emulator::softmax({"SimpleSoftMax", site}, dst.ref(), src.ref(), form);                                          \
  }                                                                                                                  \
  template <typename T, bool isUpdate = false, bool isReuseSource = false, bool isBasicBlock = false,                \
            bool isNz = false, typename U>                                                                           \
  void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<U>& sums, const LocalTensor<U>& maxima,           \
                      const LocalTensor<T>& src, const LocalTensor<T>& rescales, const LocalTensor<U>& earlier_sums, \
                      const LocalTensor<U>& earlier_maxima, __VA_ARGS__ OPSMITH_SOFTMAX_TAIL) {                      \
    auto form = emulator::softmax_form<T, U, isNz>(emulator::Softmax::Kind::flash, tiling, shape);                   \
    form.sums = &sums.ref();                                                                                         \
    form.maxima = &maxima.ref();                                                                                     \
    if (isUpdate) {                                                                                                  \
      form.earlier_sums = &earlier_sums.ref();                                                                       \
      form.earlier_maxima = &earlier_maxima.ref();                                                                   \
      form.rescales = &rescales.ref();                                                                               \
    }                                                                                                                \
    emulator::use_scratch({"SoftmaxFlashV2", site}, scratch);                                                        \
    emulator::softmax({"SoftmaxFlashV2", site}, dst.ref(), src.ref(), form);                                         \
  }                                                                                                                  \
  template <typename T, bool... options>                                                                             \
  OPSMITH_UNEMULATED void SoftmaxFlashV2(                                                                            \
      const LocalTensor<T>& dst, const LocalTensor<T>& row_maxima, const LocalTensor<T>& sums,                       \
      const LocalTensor<T>& maxima, const LocalTensor<T>& src, const LocalTensor<T>& rescales,                       \
      const LocalTensor<T>& earlier_sums, const LocalTensor<T>& earlier_maxima, __VA_ARGS__ OPSMITH_SOFTMAX_TAIL);

OPSMITH_SOFTMAXES(nullptr, )
OPSMITH_SOFTMAXES(&scratch.ref(), const LocalTensor<uint8_t>& scratch, )

// Its logarithm is to base 10.
template <typename T, bool isReuseSource = false, bool isNz = false>
void LogSoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& sums, const LocalTensor<T>& maxima,
                const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch, OPSMITH_SOFTMAX_TAIL) {
  auto form = emulator::softmax_form<T, T, isNz>(emulator::Softmax::Kind::logarithm, tiling, shape);
  form.sums = &sums.ref();
  form.maxima = &maxima.ref();
  emulator::use_scratch({"LogSoftMax", site}, &scratch.ref());
  emulator::softmax({"LogSoftMax", site}, dst.ref(), src.ref(), form);
}

#undef OPSMITH_SOFTMAXES
#undef OPSMITH_SOFTMAX_TAIL

// The form for kernels. The host's is in tiling/tiling_api.h.
OPSMITH_UNEMULATED SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t element_bytes,
                                                          uint32_t statistic_bytes, uint32_t scratch_bytes,
                                                          bool updates = false, bool is_basic_block = false,
                                                          bool is_nz = false, bool broadcasts = false);

}  // namespace AscendC
