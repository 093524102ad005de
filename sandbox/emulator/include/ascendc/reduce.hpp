// Reductions: of a whole tensor, of each repeat, of each block, and along an axis.
#pragma once

#include "ascendc/scalars.hpp"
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

#define OPSMITH_REDUCE_PARTS(Name, reduction)                                                                  \
  template <typename T, bool isSetMask = true>                                                                 \
  void Block##Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, emulator::Mask mask, \
                   int32_t dst_stride, int32_t block_stride, int32_t repeat_stride,                            \
                   emulator::Site site = emulator::Site::here()) {                                             \
    OPSMITH_FLOATS(Block##Name);                                                                               \
    emulator::reduce_blocks({"Block" #Name, site}, emulator::Reduction::reduction, dst.ref(), dst_stride,      \
                            {src.ref(), block_stride, repeat_stride},                                          \
                            emulator::Extent::of_repeats(isSetMask, mask, repeats));                           \
  }

// The forms with and without a scratch tensor, which the last arguments declare.
#define OPSMITH_ALONG_AXIS(Name, reduction, REQUIRE_TYPES, scratch, ...)                                             \
  template <typename T, typename Axes, bool isReuseSource = false>                                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, __VA_ARGS__ const uint32_t shape[],                \
            bool rows_are_padded, emulator::Site site = emulator::Site::here()) {                                    \
    REQUIRE_TYPES(Name);                                                                                             \
    if (!isReuseSource) emulator::use_scratch({#Name, site}, scratch);                                               \
    emulator::reduce_axis({#Name, site}, emulator::Reduction::reduction, dst.ref(), src.ref(), {shape[0], shape[1]}, \
                          Axes::axis, rows_are_padded ? AlignUp(shape[1], ONE_BLK_SIZE / sizeof(T)) : shape[1]);     \
  }
#define OPSMITH_ALONG_ROWS(Name, reduction, SECOND, scratch, ...)                                         \
  template <typename T, SECOND, auto... options>                                                          \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, __VA_ARGS__ const Name##Params& params, \
            emulator::Site site = emulator::Site::here()) {                                               \
    OPSMITH_FLOATS(Name);                                                                                 \
    emulator::use_scratch({#Name, site}, scratch);                                                        \
    emulator::reduce_axis({#Name, site}, emulator::Reduction::reduction, dst.ref(), src.ref(),            \
                          {params.outter, params.n}, 1, params.inner);                                    \
  }
#define OPSMITH_ONLY_FLOAT(Name) OPSMITH_REQUIRE(Name with a pattern, "float", float)
#define OPSMITH_HIGH_LEVEL_REDUCTIONS(scratch, ...)                                                                \
  OPSMITH_ALONG_AXIS(ReduceSum, sum, OPSMITH_ONLY_FLOAT, scratch, __VA_ARGS__)                                     \
  OPSMITH_ALONG_AXIS(ReduceMean, mean, OPSMITH_FLOATS, scratch, __VA_ARGS__)                                       \
  OPSMITH_ALONG_AXIS(ReduceProd, product, OPSMITH_ONLY_FLOAT, scratch, __VA_ARGS__)                                \
  OPSMITH_ALONG_AXIS(ReduceMax, max, OPSMITH_FLOATS, scratch, __VA_ARGS__)                                         \
  OPSMITH_ALONG_AXIS(ReduceMin, min, OPSMITH_FLOATS, scratch, __VA_ARGS__)                                         \
  OPSMITH_ALONG_ROWS(Sum, sum, int32_t reduceDim = -1, scratch, __VA_ARGS__)                                       \
  OPSMITH_ALONG_ROWS(Mean, mean, typename Accumulator = T, scratch, __VA_ARGS__)                                   \
  template <typename T, const CumSumConfig& config = defaultCumSumConfig>                                          \
  void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& last_row, const LocalTensor<T>& src,                \
              __VA_ARGS__ const CumSumInfo& info, emulator::Site site = emulator::Site::here()) {                  \
    OPSMITH_FLOATS(CumSum);                                                                                        \
    emulator::use_scratch({"CumSum", site}, scratch);                                                              \
    emulator::accumulate({"CumSum", site}, dst.ref(), config.outputLastRow ? &last_row.ref() : nullptr, src.ref(), \
                         {info.outter, info.inner}, config.isLastAxis ? 1 : 0);                                    \
  }

// `outter` rows of `n` elements, which start `inner` apart.
struct SumParams {
  uint32_t outter = 1;
  uint32_t inner = 0;
  uint32_t n = 0;
};
using MeanParams = SumParams;

struct CumSumInfo {
  uint32_t outter = 0;
  uint32_t inner = 0;
};

struct CumSumConfig {
  bool isLastAxis = true;
  bool isReuseSource = false;
  bool outputLastRow = false;
};
inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};

OPSMITH_REDUCE_EXTREME(ReduceMax, max)
OPSMITH_REDUCE_EXTREME(ReduceMin, min)
OPSMITH_REDUCE_PARTS(ReduceSum, sum)
OPSMITH_REDUCE_PARTS(ReduceMax, max)
OPSMITH_REDUCE_PARTS(ReduceMin, min)
OPSMITH_HIGH_LEVEL_REDUCTIONS(nullptr, )
OPSMITH_HIGH_LEVEL_REDUCTIONS(&scratch.ref(), const LocalTensor<uint8_t>& scratch, )
#undef OPSMITH_REDUCE_EXTREME
#undef OPSMITH_REDUCE_PARTS
#undef OPSMITH_ALONG_AXIS
#undef OPSMITH_ALONG_ROWS
#undef OPSMITH_ONLY_FLOAT
#undef OPSMITH_HIGH_LEVEL_REDUCTIONS

template <typename T, bool isSetMask = true>
void PairReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, emulator::Mask mask,
                   int32_t dst_stride, int32_t block_stride, int32_t repeat_stride,
                   emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(PairReduceSum);
  emulator::reduce_pairs({"PairReduceSum", site}, dst.ref(), dst_stride, {src.ref(), block_stride, repeat_stride},
                         emulator::Extent::of_repeats(isSetMask, mask, repeats));
}

template <typename T, bool isSetMask = true>
void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, int32_t lanes,
                     int32_t /*dst_block_stride*/, int32_t block_stride, int32_t dst_stride, int32_t repeat_stride,
                     emulator::Site site = emulator::Site::here()) {
  AscendC::WholeReduceSum<T, isSetMask>(dst, src, lanes, repeats, dst_stride, block_stride, repeat_stride, site);
}

// CANN 9.1's names for the same, which all take the mask before the repeats.
enum class ReduceType : uint8_t { SUM, MAX, MIN };

constexpr emulator::Reduction reduction_of(ReduceType type) {
  using emulator::Reduction;
  return type == ReduceType::SUM ? Reduction::sum : type == ReduceType::MAX ? Reduction::max : Reduction::min;
}

template <ReduceType type, typename T, typename U = T, bool isSetMask = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<T>& src, emulator::Mask mask, int32_t repeats,
                  int32_t dst_stride, int32_t block_stride, int32_t repeat_stride,
                  ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(ReduceRepeat);
  emulator::reduce_repeats({"ReduceRepeat", site}, reduction_of(type), dst.ref(), dst_stride,
                           {src.ref(), block_stride, repeat_stride},
                           emulator::Extent::of_repeats(isSetMask, mask, repeats),
                           type == ReduceType::SUM ? ReduceOrder::ORDER_ONLY_VALUE : order);
}

template <ReduceType type, typename T, typename U = T, bool isSetMask = true>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<T>& src, emulator::Mask mask, int32_t repeats,
                     int32_t dst_stride, int32_t block_stride, int32_t repeat_stride,
                     emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(ReduceDataBlock);
  emulator::reduce_blocks({"ReduceDataBlock", site}, reduction_of(type), dst.ref(), dst_stride,
                          {src.ref(), block_stride, repeat_stride},
                          emulator::Extent::of_repeats(isSetMask, mask, repeats));
}

template <ReduceType type, typename T, typename U = T, bool isSetMask = true>
void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<T>& src, emulator::Mask mask, int32_t repeats,
                    int32_t dst_stride, int32_t block_stride, int32_t repeat_stride,
                    emulator::Site site = emulator::Site::here()) {
  static_assert(type == ReduceType::SUM, "ReducePairElem: A2 supports only ReduceType::SUM");
  AscendC::PairReduceSum<T, isSetMask>(dst, src, repeats, mask, dst_stride, block_stride, repeat_stride, site);
}

template <typename T>
T GetAccVal() {
  OPSMITH_FLOATS(GetAccVal);
  return emulator::vector_results().sum.as<T>();
}

// The index is integer bits, as in a tensor.
template <typename T>
void GetReduceMaxMinCount(T& value, T& index) {
  OPSMITH_FLOATS(GetReduceMaxMinCount);
  value = emulator::vector_results().extreme.as<T>();
  index = emulator::vector_results().extreme_index.as<T>();
}

// CANN 9.1's names for those two.
template <typename T>
T GetReduceRepeatSumSpr() {
  return GetAccVal<T>();
}

template <typename T>
void GetReduceRepeatMaxMinSpr(T& value, T& index) {
  GetReduceMaxMinCount(value, index);
}

}  // namespace AscendC
