// Reductions: of a whole tensor, of each repeat, of each block, and along an axis.
#pragma once

#include "ascendc/vector_state.hpp"

namespace AscendC {

using emulator::ReduceOrder;

// A is the axis that is kept, R the one that is reduced.
namespace Pattern::Reduce {
struct AR {
  static constexpr int axis = 1;
};
struct RA {
  static constexpr int axis = 0;
};
}  // namespace Pattern::Reduce

template <typename T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, int32_t count,
               emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(ReduceSum);
  emulator::reduce_all({"ReduceSum", site}, emulator::Reduction::sum, dst.ref(), {src.ref()}, work.ref(),
                       emulator::Extent::of_count(count), false);
}

template <typename T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, emulator::Mask mask,
               int32_t repeats, int32_t repeat_stride, emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(ReduceSum);
  emulator::reduce_all({"ReduceSum", site}, emulator::Reduction::sum, dst.ref(), {src.ref(), 1, repeat_stride},
                       work.ref(), emulator::Extent::of_repeats(true, mask, repeats), false);
}

template <typename T, bool isSetMask = true>
void WholeReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, emulator::Mask mask, int32_t repeats,
                    int32_t dst_stride, int32_t block_stride, int32_t repeat_stride,
                    emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(WholeReduceSum);
  emulator::reduce_repeats({"WholeReduceSum", site}, emulator::Reduction::sum, dst.ref(), dst_stride,
                           {src.ref(), block_stride, repeat_stride},
                           emulator::Extent::of_repeats(isSetMask, mask, repeats), ReduceOrder::ORDER_ONLY_VALUE);
}

#define OPSMITH_REDUCE_EXTREME(Name, reduction)                                                                        \
  template <typename T>                                                                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, int32_t count,           \
            bool with_index = false, emulator::Site site = emulator::Site::here()) {                                   \
    OPSMITH_FLOATS(Name);                                                                                              \
    emulator::reduce_all({#Name, site}, emulator::Reduction::reduction, dst.ref(), {src.ref()}, work.ref(),            \
                         emulator::Extent::of_count(count), with_index);                                               \
  }                                                                                                                    \
  template <typename T>                                                                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, emulator::Mask mask,     \
            int32_t repeats, int32_t repeat_stride, bool with_index = false,                                           \
            emulator::Site site = emulator::Site::here()) {                                                            \
    OPSMITH_FLOATS(Name);                                                                                              \
    emulator::reduce_all({#Name, site}, emulator::Reduction::reduction, dst.ref(), {src.ref(), 1, repeat_stride},      \
                         work.ref(), emulator::Extent::of_repeats(true, mask, repeats), with_index);                   \
  }                                                                                                                    \
  template <typename T, bool isSetMask = true>                                                                         \
  void Whole##Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, emulator::Mask mask, int32_t repeats,         \
                   int32_t dst_stride, int32_t block_stride, int32_t repeat_stride,                                    \
                   ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, emulator::Site site = emulator::Site::here()) { \
    OPSMITH_FLOATS(Whole##Name);                                                                                       \
    emulator::reduce_repeats({"Whole" #Name, site}, emulator::Reduction::reduction, dst.ref(), dst_stride,             \
                             {src.ref(), block_stride, repeat_stride},                                                 \
                             emulator::Extent::of_repeats(isSetMask, mask, repeats), order);                           \
  }

#define OPSMITH_REDUCE_PARTS(Name, reduction)                                                                        \
  template <typename T, bool isSetMask = true>                                                                       \
  void Block##Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, emulator::Mask mask,       \
                   int32_t dst_stride, int32_t block_stride, int32_t repeat_stride,                                  \
                   emulator::Site site = emulator::Site::here()) {                                                   \
    OPSMITH_FLOATS(Block##Name);                                                                                     \
    emulator::reduce_blocks({"Block" #Name, site}, emulator::Reduction::reduction, dst.ref(), dst_stride,            \
                            {src.ref(), block_stride, repeat_stride},                                                \
                            emulator::Extent::of_repeats(isSetMask, mask, repeats));                                 \
  }                                                                                                                  \
  template <typename T, typename Axes, bool isReuseSource = false>                                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t shape[], bool rows_are_padded,      \
            emulator::Site site = emulator::Site::here()) {                                                          \
    OPSMITH_FLOATS(Name);                                                                                            \
    static_assert(std::is_same_v<T, float> || emulator::Reduction::reduction != emulator::Reduction::sum,            \
                  "ReduceSum with a pattern: A2 supports only float");                                               \
    emulator::reduce_axis({#Name, site}, emulator::Reduction::reduction, dst.ref(), src.ref(), {shape[0], shape[1]}, \
                          Axes::axis, rows_are_padded);                                                              \
  }                                                                                                                  \
  template <typename T, typename Axes, bool isReuseSource = false>                                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& /*scratch*/,           \
            const uint32_t shape[], bool rows_are_padded, emulator::Site site = emulator::Site::here()) {            \
    AscendC::Name<T, Axes>(dst, src, shape, rows_are_padded, site);                                                  \
  }

OPSMITH_REDUCE_EXTREME(ReduceMax, max)
OPSMITH_REDUCE_EXTREME(ReduceMin, min)
OPSMITH_REDUCE_PARTS(ReduceSum, sum)
OPSMITH_REDUCE_PARTS(ReduceMax, max)
OPSMITH_REDUCE_PARTS(ReduceMin, min)
#undef OPSMITH_REDUCE_EXTREME
#undef OPSMITH_REDUCE_PARTS

}  // namespace AscendC
