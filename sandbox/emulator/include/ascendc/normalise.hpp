// RmsNorm and LayerNorm, over the last axis.
#pragma once

#include "ascendc/vector_state.hpp"
#include "kernel_tiling/kernel_tiling.h"
#include "opsmith/layer_calls.hpp"

namespace AscendC {

struct LayerNormConfig {
  bool isNoBeta = false;
  bool isNoGamma = false;
  bool isOnlyOutput = false;
  bool isOutputRstd = true;
};
inline constexpr LayerNormConfig LNCFG_NORM;

struct LayerNormPara {
  uint32_t aLength;
  uint32_t rLength;
  uint32_t rLengthWithPadding;
};

// The forms with and without a scratch tensor, which the last arguments declare.
#define OPSMITH_NORMS(scratch, ...)                                                                                    \
  template <typename T, bool isBasicBlock = false>                                                                     \
  void RmsNorm(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma,                      \
               __VA_ARGS__ T epsilon, const RmsNormTiling& tiling, emulator::Site site = emulator::Site::here()) {     \
    OPSMITH_FLOATS(RmsNorm);                                                                                           \
    emulator::use_scratch({"RmsNorm", site}, scratch);                                                                 \
    emulator::normalise({"RmsNorm", site}, dst.ref(), src.ref(),                                                       \
                        {emulator::Normalisation::Kind::root_mean_square,                                              \
                         {int64_t{tiling.bLength} * tiling.sLength, tiling.originalHLength},                           \
                         tiling.hLength,                                                                               \
                         epsilon,                                                                                      \
                         &gamma.ref()});                                                                               \
  }                                                                                                                    \
  template <typename T, bool isReuseSource = false>                                                                    \
  void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<T>& means, const LocalTensor<T>& variances,              \
                 const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta,                   \
                 __VA_ARGS__ T epsilon, const LayerNormTiling& tiling, emulator::Site site = emulator::Site::here()) { \
    OPSMITH_FLOATS(LayerNorm);                                                                                         \
    emulator::use_scratch({"LayerNorm", site}, scratch);                                                               \
    emulator::normalise({"LayerNorm", site}, dst.ref(), src.ref(),                                                     \
                        {emulator::Normalisation::Kind::with_variance,                                                 \
                         {int64_t{tiling.bLength} * tiling.sLength, tiling.originalHLength},                           \
                         tiling.hLength,                                                                               \
                         epsilon,                                                                                      \
                         &gamma.ref(),                                                                                 \
                         &beta.ref(),                                                                                  \
                         &means.ref(),                                                                                 \
                         &variances.ref()});                                                                           \
  }                                                                                                                    \
  template <typename U, typename T, bool isReuseSource = false, const LayerNormConfig& config = LNCFG_NORM>            \
  void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<float>& means, const LocalTensor<float>& spreads,        \
                 const LocalTensor<T>& src, const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon,    \
                 __VA_ARGS__ const LayerNormPara& shape, const LayerNormSeparateTiling& /*tiling*/,                    \
                 emulator::Site site = emulator::Site::here()) {                                                       \
    OPSMITH_FLOATS(LayerNorm);                                                                                         \
    static_assert(emulator::is_one_of<U, T, float>, "LayerNorm: gamma and beta must have src's type, or be float");    \
    static_assert(!config.isOnlyOutput, "LayerNorm: isOnlyOutput must be false");                                      \
    using Kind = emulator::Normalisation::Kind;                                                                        \
    emulator::use_scratch({"LayerNorm", site}, scratch);                                                               \
    emulator::normalise({"LayerNorm", site}, dst.ref(), src.ref(),                                                     \
                        {config.isOutputRstd ? Kind::with_reciprocal_deviation : Kind::with_variance,                  \
                         {shape.aLength, shape.rLength},                                                               \
                         shape.rLengthWithPadding,                                                                     \
                         epsilon,                                                                                      \
                         config.isNoGamma ? nullptr : &gamma.ref(),                                                    \
                         config.isNoBeta ? nullptr : &beta.ref(),                                                      \
                         &means.ref(),                                                                                 \
                         &spreads.ref()});                                                                             \
  }

OPSMITH_NORMS(nullptr, )
OPSMITH_NORMS(&scratch.ref(), const LocalTensor<uint8_t>& scratch, )
#undef OPSMITH_NORMS

}  // namespace AscendC
