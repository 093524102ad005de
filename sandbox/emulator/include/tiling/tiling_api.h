// The host's tiling library. Its tilings are valid, but not the ones that the vendor's would choose.
#pragma once

#include "graph/types.h"
#include "kernel_tiling/kernel_tiling.h"
#include "tiling/matmul_tiling.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/scratch_sizes.h"

namespace optiling {
using ::LogSoftMaxTiling;
using ::SoftMaxTiling;
using ::TCubeTiling;
}  // namespace optiling

namespace AscendC {

inline void SoftMaxTilingFunc(const ge::Shape& shape, uint32_t /*element_bytes*/, uint32_t /*scratch_bytes*/,
                              SoftMaxTiling& tiling) {
  tiling.srcSize = static_cast<uint32_t>(shape.GetShapeSize());
  tiling.srcK = static_cast<uint32_t>(shape.GetDim(shape.GetDimNum() - 1));
  tiling.srcM = tiling.srcK == 0 ? 0 : tiling.srcSize / tiling.srcK;
}

inline void LogSoftMaxTilingFunc(const ge::Shape& shape, uint32_t element_bytes, uint32_t scratch_bytes,
                                 LogSoftMaxTiling& tiling) {
  SoftMaxTilingFunc(shape, element_bytes, scratch_bytes, tiling);
}

inline void SoftMaxFlashV2TilingFunc(const ge::Shape& shape, uint32_t element_bytes, uint32_t /*statistic_bytes*/,
                                     uint32_t scratch_bytes, SoftMaxTiling& tiling, bool /*updates*/,
                                     bool /*is_basic_block*/ = false) {
  SoftMaxTilingFunc(shape, element_bytes, scratch_bytes, tiling);
}

}  // namespace AscendC
