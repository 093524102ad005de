// Calls that fill, copy, broadcast and gather within UB.
#pragma once

#include "ascendc/vector_state.hpp"

namespace AscendC {

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const T& value, int32_t count, emulator::Site site = emulator::Site::here()) {
  OPSMITH_WORDS(Duplicate);
  emulator::duplicate({"Duplicate", site}, {dst.ref()}, emulator::Scalar::of(value), emulator::Extent::of_count(count));
}

template <typename T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, const T& value, emulator::Mask mask, int32_t repeats, uint16_t block_stride,
               uint8_t repeat_stride, emulator::Site site = emulator::Site::here()) {
  OPSMITH_WORDS(Duplicate);
  emulator::duplicate({"Duplicate", site}, {dst.ref(), block_stride, repeat_stride}, emulator::Scalar::of(value),
                      emulator::Extent::of_repeats(isSetMask, mask, repeats));
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, const T& first, int32_t count,
                    emulator::Site site = emulator::Site::here()) {
  OPSMITH_NUMBERS(CreateVecIndex);
  emulator::fill_sequence({"CreateVecIndex", site}, dst.ref(), first, 1, count);
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& /*dst*/, const T& /*first*/, emulator::Mask /*mask*/, uint8_t /*repeats*/,
                    uint16_t /*block_stride*/, uint8_t /*repeat_stride*/) {
  static_assert(sizeof(T) == 0, "CreateVecIndex with a mask is not in the emulator");
}

template <typename T>
void ArithProgression(const LocalTensor<T>& dst, T first, T step, int32_t count,
                      emulator::Site site = emulator::Site::here()) {
  OPSMITH_NUMBERS(ArithProgression);
  emulator::fill_sequence({"ArithProgression", site}, dst.ref(), first, step, count);
}

template <typename T>
void Arange(const LocalTensor<T>& dst, T first, T step, int32_t count, emulator::Site site = emulator::Site::here()) {
  ArithProgression(dst, first, step, count, site);
}

struct CopyRepeatParams {
  CopyRepeatParams() = default;
  CopyRepeatParams(uint16_t dst_block, uint16_t src_block, uint16_t dst_repeat, uint16_t src_repeat)
      : dstStride(dst_block), srcStride(src_block), dstRepeatSize(dst_repeat), srcRepeatSize(src_repeat) {}

  uint16_t dstStride = 1;
  uint16_t srcStride = 1;
  uint16_t dstRepeatSize = 8;
  uint16_t srcRepeatSize = 8;
};

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, emulator::Mask mask, int32_t repeats,
          const CopyRepeatParams& strides, emulator::Site site = emulator::Site::here()) {
  emulator::require_words({"Copy", site}, emulator::dtype_of<T>());
  emulator::map_unary({"Copy", site}, emulator::Op::copy, {dst.ref(), strides.dstStride, strides.dstRepeatSize},
                      {src.ref(), strides.srcStride, strides.srcRepeatSize},
                      emulator::Extent::of_repeats(isSetMask, mask, repeats));
}

#define OPSMITH_BROADCAST(Name)                                                                                      \
  template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>                                       \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t to[], const uint32_t from[],        \
            emulator::Site site = emulator::Site::here()) {                                                          \
    static_assert(sizeof(T) <= 4, #Name ": A2 supports types of up to 32 bits");                                     \
    static_assert((dim == 1 || dim == 2) && axis >= 0 && axis < dim, #Name ": dim is 1 or 2, and axis is below it"); \
    if constexpr (dim == 1) {                                                                                        \
      emulator::broadcast({#Name, site}, dst.ref(), src.ref(), {1, to[0]}, {1, from[0]}, 1);                         \
    } else {                                                                                                         \
      emulator::broadcast({#Name, site}, dst.ref(), src.ref(), {to[0], to[1]}, {from[0], from[1]}, axis);            \
    }                                                                                                                \
  }                                                                                                                  \
  template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>                                       \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t to[], const uint32_t from[],        \
            const LocalTensor<uint8_t>& /*scratch*/, emulator::Site site = emulator::Site::here()) {                 \
    AscendC::Name<T, dim, axis>(dst, src, to, from, site);                                                           \
  }

OPSMITH_BROADCAST(Broadcast)
OPSMITH_BROADCAST(BroadCast)
#undef OPSMITH_BROADCAST

struct BrcbRepeatParams {
  BrcbRepeatParams() = default;
  BrcbRepeatParams(uint16_t block_stride, uint16_t repeat_stride)
      : dstBlkStride(block_stride), dstRepStride(repeat_stride) {}

  uint16_t dstBlkStride = 1;
  uint16_t dstRepStride = 8;
};

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeats, const BrcbRepeatParams& strides,
          emulator::Site site = emulator::Site::here()) {
  emulator::require_words({"Brcb", site}, emulator::dtype_of<T>());
  emulator::broadcast_to_blocks({"Brcb", site}, {dst.ref(), strides.dstBlkStride, strides.dstRepStride}, src.ref(),
                                repeats);
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& byte_offsets,
            uint32_t base, int32_t count, emulator::Site site = emulator::Site::here()) {
  emulator::require_words({"Gather", site}, emulator::dtype_of<T>());
  emulator::gather({"Gather", site}, {dst.ref()}, src.ref(), byte_offsets.ref(), base,
                   emulator::Extent::of_count(count));
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& byte_offsets,
            uint32_t base, emulator::Mask mask, int32_t repeats, uint16_t repeat_stride,
            emulator::Site site = emulator::Site::here()) {
  emulator::require_words({"Gather", site}, emulator::dtype_of<T>());
  emulator::gather({"Gather", site}, {dst.ref(), 1, repeat_stride}, src.ref(), byte_offsets.ref(), base,
                   emulator::Extent::of_repeats(true, mask, repeats));
}

struct GatherRepeatParams : BrcbRepeatParams {
  using BrcbRepeatParams::BrcbRepeatParams;
};

template <typename T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& byte_offsets,
             uint8_t repeats, const GatherRepeatParams& strides, emulator::Site site = emulator::Site::here()) {
  emulator::require_words({"Gatherb", site}, emulator::dtype_of<T>());
  emulator::gather_blocks({"Gatherb", site}, {dst.ref(), strides.dstBlkStride, strides.dstRepStride}, src.ref(),
                          byte_offsets.ref(), repeats);
}

struct GatherMaskParams {
  GatherMaskParams() = default;
  GatherMaskParams(uint8_t block_stride, uint16_t repeats, uint16_t repeat_stride, uint8_t pattern_stride)
      : src0BlockStride(block_stride),
        repeatTimes(repeats),
        src0RepeatStride(repeat_stride),
        src1RepeatStride(pattern_stride) {}

  uint8_t src0BlockStride = 1;
  uint16_t repeatTimes = 0;
  uint16_t src0RepeatStride = 8;
  uint8_t src1RepeatStride = 8;
};

template <typename T>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counts, uint32_t length,
                const GatherMaskParams& params, uint64_t& kept, emulator::Site site = emulator::Site::here()) {
  emulator::require_words({"GatherMask", site}, emulator::dtype_of<T>());
  kept = emulator::gather_by_pattern({"GatherMask", site}, dst.ref(),
                                     {src.ref(), params.src0BlockStride, params.src0RepeatStride}, {nullptr, pattern},
                                     counts ? int64_t{length} : -1, params.repeatTimes);
}

template <typename T, typename Bits>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<Bits>& pattern, bool counts,
                uint32_t length, const GatherMaskParams& params, uint64_t& kept,
                emulator::Site site = emulator::Site::here()) {
  emulator::require_words({"GatherMask", site}, emulator::dtype_of<T>());
  static_assert(emulator::is_one_of<Bits, uint16_t, uint32_t>, "GatherMask: the pattern is uint16_t or uint32_t");
  if (sizeof(Bits) != sizeof(T)) {
    emulator::raise_fault({"GatherMask", site},
                          "needs a pattern of uint16_t for 16-bit types, and of uint32_t for 32-bit types");
  }
  const emulator::Strided bits{pattern.ref(), 1, params.src1RepeatStride};
  kept = emulator::gather_by_pattern({"GatherMask", site}, dst.ref(),
                                     {src.ref(), params.src0BlockStride, params.src0RepeatStride}, {&bits, 0},
                                     counts ? int64_t{length} : -1, params.repeatTimes);
}

template <typename T>
void GatherMask(const LocalTensor<T>& /*dst*/, const LocalTensor<T>& /*src*/, uint8_t /*pattern*/,
                const GatherMaskParams& /*params*/) {
  static_assert(sizeof(T) == 0, "The deprecated GatherMask, which gives no count, is not in the emulator");
}

template <typename T>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& /*bits*/, uint8_t pattern,
                const GatherMaskParams& params) {
  AscendC::GatherMask(dst, src, pattern, params);
}

}  // namespace AscendC
