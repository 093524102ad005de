// The host's tiling library. Its tilings are valid, but not the ones that the vendor's would choose.
#pragma once

#include "graph/types.h"
#include "kernel_tiling/kernel_tiling.h"
#include "register/tilingdata_base.h"
#include "securec.h"
#include "tiling/matmul_tiling.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/scratch_sizes.h"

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
                                     bool /*is_basic_block*/ = false, bool /*broadcasts*/ = false) {
  SoftMaxTilingFunc(shape, element_bytes, scratch_bytes, tiling);
}

// The shapes are [B, S, H], with and without the padding of H.
inline bool GetRmsNormTilingInfo(const ge::Shape& padded, const ge::Shape& original, uint32_t scratch_bytes,
                                 uint32_t element_bytes, RmsNormTiling& tiling, bool is_basic_block = false) {
  uint32_t most = 0;
  uint32_t least = 0;
  if (!GetRmsNormMaxMinTmpSize(padded, element_bytes, most, least, is_basic_block) || scratch_bytes < least)
    return false;
  if (original.GetDimNum() != padded.GetDimNum()) return false;
  tiling.hLength = emulator::last_length(padded);
  tiling.originalHLength = emulator::last_length(original);
  if (tiling.originalHLength == 0 || tiling.originalHLength > tiling.hLength) return false;
  tiling.bLength = padded.GetDimNum() > 1 ? static_cast<uint32_t>(padded.GetDim(0)) : 1;
  tiling.mainBshLength = static_cast<uint32_t>(padded.GetShapeSize());
  tiling.mainBsLength = tiling.mainBshLength / tiling.hLength;
  tiling.sLength = tiling.mainBsLength / tiling.bLength;
  tiling.mainBsLengthAlign = (tiling.mainBsLength + 7) / 8 * 8;
  tiling.reciprocalOfHLength = 1.0F / static_cast<float>(tiling.originalHLength);
  tiling.loopRound = 1;
  return true;
}

// The shape is [B, S, H], and then H without its padding.
inline void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t scratch_bytes, uint32_t /*element_bytes*/,
                                     bool /*reuses_source*/, LayerNormTiling& tiling) {
  tiling.bLength = static_cast<uint32_t>(shape.GetDim(0));
  tiling.sLength = static_cast<uint32_t>(shape.GetDim(1));
  tiling.hLength = static_cast<uint32_t>(shape.GetDim(2));
  tiling.originalHLength = emulator::last_length(shape);
  tiling.meanVarSize = tiling.bLength * tiling.sLength;
  tiling.inputXSize = tiling.meanVarSize * tiling.hLength;
  tiling.tmpBufSize = scratch_bytes / sizeof(float);
}

// The older spelling.
inline void GetLayerNormNDTillingInfo(const ge::Shape& shape, uint32_t scratch_bytes, uint32_t element_bytes,
                                      bool reuses_source, LayerNormTiling& tiling) {
  GetLayerNormNDTilingInfo(shape, scratch_bytes, element_bytes, reuses_source, tiling);
}

// The shape is [A, R].
inline void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t scratch_bytes, uint32_t /*element_bytes*/,
                                     bool /*reuses_source*/, bool /*gives_rstd*/, LayerNormSeparateTiling& tiling) {
  tiling.aLength = tiling.meanVarSize = static_cast<uint32_t>(shape.GetDim(0));
  tiling.rLength = static_cast<uint32_t>(shape.GetDim(1));
  tiling.inputXSize = tiling.aLength * tiling.rLength;
  tiling.tmpBufSize = scratch_bytes / sizeof(float);
}

inline bool TopKTilingFunc(const platform_ascendc::PlatformAscendC& /*chip*/, int32_t inner, int32_t rows, int32_t k,
                           uint32_t element_bytes, bool /*has_indices*/, TopKMode /*mode*/, bool /*largest*/,
                           TopkTiling& tiling) {
  if (element_bytes != 2 && element_bytes != 4) return false;
  tiling.allDataSize = inner * rows;
  tiling.tmpLocalSize = static_cast<int32_t>(emulator::top_k_scratch(inner) / element_bytes);
  tiling.kAlignFourBytes = (k + 7) / 8 * 8;
  tiling.kAlignTwoBytes = (k + 15) / 16 * 16;
  return true;
}

}  // namespace AscendC
