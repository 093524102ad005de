// Comparison into bit masks, and selection by them.
#pragma once

#include "ascendc/vector_state.hpp"

namespace AscendC {

using emulator::CMPMODE;
using emulator::SELMODE;

template <typename T, typename Bits>
void Compare(const LocalTensor<Bits>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             int32_t count, emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS_INT32(Compare);
  const emulator::Strided second{src1.ref()};
  emulator::compare({"Compare", site}, dst.ref(), {src0.ref()}, &second, {}, mode, emulator::Extent::of_count(count));
}

template <typename T, typename Bits, bool isSetMask = true>
void Compare(const LocalTensor<Bits>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             emulator::Mask mask, int32_t repeats, const BinaryRepeatParams& strides,
             emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS_INT32(Compare);
  const emulator::Strided second = strides.src1(src1.ref());
  emulator::compare({"Compare", site}, dst.ref(), strides.src0(src0.ref()), &second, {}, mode,
                    emulator::Extent::of_repeats(isSetMask, mask, repeats));
}

template <typename T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, emulator::Mask /*mask*/,
             const BinaryRepeatParams& strides, emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(Compare);
  emulator::compare_into_register({"Compare", site}, strides.src0(src0.ref()), strides.src1(src1.ref()), mode);
}

template <typename T>
void GetCmpMask(const LocalTensor<T>& dst, emulator::Site site = emulator::Site::here()) {
  emulator::store_compare_register({"GetCmpMask", site}, dst.ref());
}

template <typename T>
void SetCmpMask(const LocalTensor<T>& src, emulator::Site site = emulator::Site::here()) {
  emulator::load_compare_register({"SetCmpMask", site}, src.ref());
}

#define OPSMITH_COMPARE_SCALAR(Name)                                                                                 \
  template <typename T, typename Bits>                                                                               \
  void Name(const LocalTensor<Bits>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode, int32_t count,          \
            emulator::Site site = emulator::Site::here()) {                                                          \
    OPSMITH_FLOATS_INT32(Name);                                                                                      \
    emulator::compare({#Name, site}, dst.ref(), {src.ref()}, nullptr, emulator::Scalar::of(scalar), mode,            \
                      emulator::Extent::of_count(count));                                                            \
  }                                                                                                                  \
  template <typename T, typename Bits, bool isSetMask = true>                                                        \
  void Name(const LocalTensor<Bits>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode, emulator::Mask mask,    \
            int32_t repeats, const UnaryRepeatParams& strides, emulator::Site site = emulator::Site::here()) {       \
    OPSMITH_FLOATS_INT32(Name);                                                                                      \
    emulator::compare({#Name, site}, dst.ref(), strides.src(src.ref()), nullptr, emulator::Scalar::of(scalar), mode, \
                      emulator::Extent::of_repeats(isSetMask, mask, repeats));                                       \
  }

OPSMITH_COMPARE_SCALAR(CompareScalar)
OPSMITH_COMPARE_SCALAR(Compares)
#undef OPSMITH_COMPARE_SCALAR

template <typename T, typename Bits>
void Select(const LocalTensor<T>& dst, const LocalTensor<Bits>& bits, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, int32_t count, emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(Select);
  const emulator::Strided second{src1.ref()};
  emulator::select({"Select", site}, {dst.ref()}, bits.ref(), {src0.ref()}, &second, {}, mode,
                   emulator::Extent::of_count(count));
}

template <typename T, typename Bits>
void Select(const LocalTensor<T>& dst, const LocalTensor<Bits>& bits, const LocalTensor<T>& src0, T scalar,
            SELMODE mode, int32_t count, emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(Select);
  emulator::select({"Select", site}, {dst.ref()}, bits.ref(), {src0.ref()}, nullptr, emulator::Scalar::of(scalar), mode,
                   emulator::Extent::of_count(count));
}

template <typename T, typename Bits, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<Bits>& bits, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, emulator::Mask mask, int32_t repeats,
            const BinaryRepeatParams& strides, emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(Select);
  const emulator::Strided second = strides.src1(src1.ref());
  emulator::select({"Select", site}, strides.dst(dst.ref()), bits.ref(), strides.src0(src0.ref()), &second, {}, mode,
                   emulator::Extent::of_repeats(isSetMask, mask, repeats));
}

template <typename T, typename Bits, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<Bits>& bits, const LocalTensor<T>& src0, T scalar,
            SELMODE mode, emulator::Mask mask, int32_t repeats, const BinaryRepeatParams& strides,
            emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(Select);
  emulator::select({"Select", site}, strides.dst(dst.ref()), bits.ref(), strides.src0(src0.ref()), nullptr,
                   emulator::Scalar::of(scalar), mode, emulator::Extent::of_repeats(isSetMask, mask, repeats));
}

template <typename T, typename Bits>
void Select(const LocalTensor<T>& dst, const LocalTensor<Bits>& bits, const LocalTensor<T>& src0, uint8_t repeats,
            const BinaryRepeatParams& strides, emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(Select);
  emulator::select_by_register({"Select", site}, strides.dst(dst.ref()), strides.src0(src0.ref()), {bits.ref()},
                               SELMODE::VSEL_TENSOR_SCALAR_MODE, repeats);
}

template <typename T, SELMODE mode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, uint8_t repeats,
            const BinaryRepeatParams& strides, emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(Select);
  static_assert(mode != SELMODE::VSEL_TENSOR_SCALAR_MODE, "Select: this mode takes dst, the bit mask and src0");
  emulator::select_by_register({"Select", site}, strides.dst(dst.ref()), strides.src0(src0.ref()),
                               strides.src1(src1.ref()), mode, repeats);
}

}  // namespace AscendC
