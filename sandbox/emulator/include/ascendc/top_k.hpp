// The k largest or smallest of each row, with their indices.
#pragma once

#include "ascendc/vector_state.hpp"
#include "kernel_tiling/kernel_tiling.h"
#include "opsmith/layer_calls.hpp"

namespace AscendC {

// `outter` rows of `n` elements, which the kernel has padded to `inner`.
struct TopKInfo {
  int32_t outter = 1;
  int32_t inner;
  int32_t n;
};

// The forms with and without a scratch tensor, which the last arguments declare.
#define OPSMITH_TOP_K(scratch, ...)                                                                                \
  template <typename T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,               \
            TopKMode mode = TopKMode::TOPK_NORMAL>                                                                 \
  void TopK(const LocalTensor<T>& values, const LocalTensor<int32_t>& indices, const LocalTensor<T>& src,          \
            const LocalTensor<int32_t>& src_indices, const LocalTensor<bool>& finished, __VA_ARGS__ int32_t k,     \
            const TopkTiling& tiling, const TopKInfo& info, bool largest = true,                                   \
            emulator::Site site = emulator::Site::here()) {                                                        \
    OPSMITH_FLOATS(TopK);                                                                                          \
    const emulator::Call call{"TopK", site};                                                                       \
    if (tiling.allDataSize == 0) emulator::raise_fault(call, "needs a TopkTiling that TopKTilingFunc has filled"); \
    emulator::use_scratch(call, scratch);                                                                          \
    emulator::select_top_k(call, values.ref(), indices.ref(), src.ref(),                                           \
                           {{info.outter, info.inner},                                                             \
                            info.n,                                                                                \
                            k,                                                                                     \
                            largest,                                                                               \
                            mode == TopKMode::TOPK_NSMALL,                                                         \
                            isInitIndex ? &src_indices.ref() : nullptr,                                            \
                            isHasfinish ? &finished.ref() : nullptr});                                             \
  }

OPSMITH_TOP_K(nullptr, )
OPSMITH_TOP_K(&scratch.ref(), const LocalTensor<uint8_t>& scratch, )
#undef OPSMITH_TOP_K

}  // namespace AscendC
