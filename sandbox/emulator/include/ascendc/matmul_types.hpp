// The template arguments of the Matmul object.
#pragma once

#include "ascendc/tensors.hpp"
#include "kernel_tiling/kernel_tiling.h"
#include "opsmith/matmul_buffers.hpp"

enum class CubeFormat { ND, NZ, ND_ALIGN = 5, VECTOR = 7, ROW_MAJOR = ND };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };

struct MatmulShapeParams {
  uint32_t singleCoreM, singleCoreN, singleCoreK;
  uint32_t basicM, basicN, basicK;
};

// It has the shapes, and the options that choose only how the chip buffers tiles or what code it leaves out.
struct MatmulConfig : MatmulShapeParams {
  bool intrinsicsCheck = false;
  bool enVecND2NZ = false;
  bool enUnitFlag = true;
  bool enableEnd = true;
  bool enableGetTensorC = true;
  bool enableInit = true;
  bool enableKdimReorderLoad = false;
  bool enableL1CacheUB = false;
  bool enableQuantVector = true;
  bool enableSetBias = true;
  bool enableSetDefineData = true;
  bool enableSetOrgShape = true;
  bool enableSetTail = true;
  uint32_t doMTE2Preload = 0;
  bool doNorm = true;
  bool doBasicBlock = false;
  bool doMultiDataLoad = false;
  bool doSpecialMDL = false;
  bool doIBShareNorm = false;
};

template <MatmulConfigMode mode>
constexpr MatmulConfig GetMMConfig(const MatmulShapeParams& shapes = {}) {
  MatmulConfig config{shapes};
  config.doNorm = mode == MatmulConfigMode::CONFIG_NORM;
  config.doMultiDataLoad = mode == MatmulConfigMode::CONFIG_MDL;
  config.doSpecialMDL = mode == MatmulConfigMode::CONFIG_SPECIALMDL;
  config.doIBShareNorm = mode == MatmulConfigMode::CONFIG_IBSHARE;
  config.enUnitFlag = config.doNorm || config.doIBShareNorm;
  return config;
}

inline constexpr MatmulConfig CFG_NORM = GetMMConfig<MatmulConfigMode::CONFIG_NORM>();
inline constexpr MatmulConfig CFG_MDL = GetMMConfig<MatmulConfigMode::CONFIG_MDL>();
inline constexpr MatmulConfig CFG_IBSHARE_NORM = GetMMConfig<MatmulConfigMode::CONFIG_IBSHARE>();

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a function
#define OPSMITH_CONFIG(Name, mode)                      \
  template <typename... Options>                        \
  constexpr MatmulConfig Name(Options... /*options*/) { \
    return GetMMConfig<MatmulConfigMode::mode>();       \
  }
OPSMITH_CONFIG(GetNormalConfig, CONFIG_NORM)
OPSMITH_CONFIG(GetMDLConfig, CONFIG_MDL)
OPSMITH_CONFIG(GetSpecialMDLConfig, CONFIG_SPECIALMDL)
OPSMITH_CONFIG(GetIBShareNormConfig, CONFIG_IBSHARE)
#undef OPSMITH_CONFIG

template <typename... Options>
constexpr MatmulConfig GetBasicConfig(uint32_t m, uint32_t n, uint32_t k, Options... /*options*/) {
  MatmulConfig config{{0, 0, 0, m, n, k}};
  config.doNorm = false;
  config.doBasicBlock = true;
  return config;
}

// With this in place of a MatmulConfig, the object needs no other tiling.
struct MatmulApiStaticTiling : TCubeTiling {
  MatmulConfig cfg;
};

namespace opsmith::emulator {

constexpr bool loads_many_blocks(const MatmulConfig& config) {
  return config.doMultiDataLoad || config.doSpecialMDL;
}

constexpr bool loads_many_blocks(const MatmulApiStaticTiling& tiling) {
  return loads_many_blocks(tiling.cfg);
}

}  // namespace opsmith::emulator

namespace AscendC {

// NOLINTBEGIN(misc-unused-using-decls): kernels use them
using ::CFG_MDL;
using ::CFG_NORM;
using ::CubeFormat;
using ::GetMDLConfig;
using ::GetNormalConfig;
using ::LayoutMode;
using ::MatmulConfig;
// NOLINTEND(misc-unused-using-decls)

template <TPosition position, CubeFormat storage, typename Element, bool transposable = false,
          LayoutMode batches = LayoutMode::NONE, bool is_shared = false, TPosition source = TPosition::GM>
struct MatmulType {
  static_assert(batches == LayoutMode::NONE || batches == LayoutMode::NORMAL,
                "Matmul: batch layouts other than LayoutMode::NORMAL are not in the emulator");
  using T = Element;
  static constexpr TPosition pos = position;
  static constexpr CubeFormat format = storage;
  static constexpr bool isTrans = transposable;
  static constexpr LayoutMode layout = batches;
  static constexpr bool ibShare = is_shared;
};

template <typename AType, typename BType, typename CType, typename BiasType>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t /*l1_bytes*/ = 0) {
  MatmulApiStaticTiling tiling{{}, config};
  tiling.M = tiling.singleCoreM = static_cast<int32_t>(config.singleCoreM);
  tiling.N = tiling.singleCoreN = static_cast<int32_t>(config.singleCoreN);
  tiling.Ka = tiling.Kb = tiling.singleCoreK = static_cast<int32_t>(config.singleCoreK);
  tiling.baseM = static_cast<int32_t>(config.basicM);
  tiling.baseN = static_cast<int32_t>(config.basicN);
  tiling.baseK = static_cast<int32_t>(config.basicK);
  emulator::fill_l1(tiling, sizeof(typename AType::T));
  tiling.isBias = config.enableSetBias ? 1 : 0;
  return tiling;
}

}  // namespace AscendC
