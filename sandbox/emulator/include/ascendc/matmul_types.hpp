// The template arguments of the Matmul object.
#pragma once

#include "ascendc/tensors.hpp"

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
};
inline constexpr MatmulConfig CFG_NORM{};
inline constexpr MatmulConfig CFG_MDL{};
inline constexpr MatmulConfig CFG_IBSHARE_NORM{};

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a function
#define OPSMITH_CONFIG(Name)                            \
  template <typename... Options>                        \
  constexpr MatmulConfig Name(Options... /*options*/) { \
    return {};                                          \
  }
OPSMITH_CONFIG(GetNormalConfig)
OPSMITH_CONFIG(GetMDLConfig)
OPSMITH_CONFIG(GetSpecialMDLConfig)
OPSMITH_CONFIG(GetIBShareNormConfig)
#undef OPSMITH_CONFIG

template <MatmulConfigMode mode>
constexpr MatmulConfig GetMMConfig(const MatmulShapeParams& shapes = {}) {
  return {shapes};
}

template <typename... Options>
constexpr MatmulConfig GetBasicConfig(uint32_t m, uint32_t n, uint32_t k, Options... /*options*/) {
  return {{0, 0, 0, m, n, k}};
}

// With this in place of a MatmulConfig, the object needs no TCubeTiling.
struct MatmulApiStaticTiling {
  MatmulConfig cfg;
};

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
  return {config};
}

}  // namespace AscendC
