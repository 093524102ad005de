// Works out a TCubeTiling for the Matmul object.
#pragma once

#include <algorithm>

#include "kernel_tiling/kernel_tiling.h"
#include "opsmith/matmul_buffers.hpp"
#include "tiling/platform/platform_ascendc.h"

namespace matmul_tiling {

enum class TPosition { GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, TSCM };
enum class CubeFormat { ND, NZ, ND_ALIGN = 5, VECTOR = 7, ROW_MAJOR = ND };
enum class DataType { DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_BF16 = 27, DT_BFLOAT16 = DT_BF16, DT_INT4 = 29 };
enum class MatrixTraverse { NOSET, FIRSTM, FIRSTN };
enum class DequantType { SCALAR, TENSOR };
enum class MatrixMadType { NORMAL, HF32 };

// For one core. Calls return 0, or -1 when the request cannot be met.
class MatmulApiTiling {
 public:
  MatmulApiTiling() = default;
  explicit MatmulApiTiling(const platform_ascendc::PlatformAscendC& /*platform*/) {}

  int32_t SetAType(TPosition position, CubeFormat /*format*/, DataType type, bool /*transposed*/ = false) {
    splits_m_ = position != TPosition::TSCM;
    element_bytes_ = type == DataType::DT_FLOAT ? 4 : type == DataType::DT_INT8 || type == DataType::DT_INT4 ? 1 : 2;
    return 0;
  }
  int32_t SetBType(TPosition position, CubeFormat /*format*/, DataType /*type*/, bool /*transposed*/ = false) {
    return keep(splits_n_, position != TPosition::TSCM);
  }
  int32_t SetShape(int32_t m, int32_t n, int32_t k) { return keep(shape_, {m, n, k}); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
    whole_kb_ = kb;
    return keep(whole_, {m, n, ka});
  }
  // A size that is no whole number of fractals fails here, and GetTiling then chooses one.
  int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
    const auto if_whole = [](int32_t size) { return size > 0 && size % fractal == 0 ? size : -1; };
    base_ = {if_whole(m), if_whole(n), k};
    return base_.m == m && base_.n == n ? 0 : -1;
  }
  int32_t SetBias(bool has_bias = false) { return keep(tiling_.isBias, has_bias ? 1 : 0); }
  int32_t EnableBias(bool has_bias = false) { return SetBias(has_bias); }
  int32_t SetBatchNum(int32_t batches) { return keep(tiling_.BatchNum, batches); }
  int32_t SetBatchInfoForNormal(int32_t of_a, int32_t of_b, int32_t /*m*/, int32_t /*n*/, int32_t /*k*/) {
    return SetBatchNum(std::max(of_a, of_b));
  }
  int32_t SetTraverse(MatrixTraverse order) {
    return keep(tiling_.iterateOrder, order == MatrixTraverse::FIRSTN ? 1 : 0);
  }

  // These change only how the chip buffers tiles.
  int32_t SetCType(TPosition /*position*/, CubeFormat /*format*/, DataType /*type*/) { return 0; }
  int32_t SetBiasType(TPosition /*position*/, CubeFormat /*format*/, DataType /*type*/) { return 0; }
  int32_t SetBufferSpace(int32_t /*l1*/ = -1, int32_t /*l0c*/ = -1, int32_t /*ub*/ = -1, int32_t /*bias*/ = -1) {
    return 0;
  }
  int32_t SetDequantType(DequantType /*type*/) { return 0; }
  int32_t SetMadType(MatrixMadType /*type*/) { return 0; }
  int32_t SetDoubleBuffer(bool /*a*/, bool /*b*/, bool /*c*/, bool /*bias*/, bool /*to_nz*/ = true,
                          bool /*to_nd*/ = true) {
    return 0;
  }
  void SetMatmulConfigParams(int32_t /*template_kind*/ = 1, bool /*caches_ub*/ = false) {}

  int32_t GetBaseM() const { return tiling_.baseM; }
  int32_t GetBaseN() const { return tiling_.baseN; }
  int32_t GetBaseK() const { return tiling_.baseK; }

  int64_t GetTiling(TCubeTiling& tiling) {
    const Sizes whole = whole_.or_else(shape_);
    const Sizes shape = shape_.or_else(whole);
    if (shape.m <= 0 || shape.n <= 0 || shape.k <= 0 || cores_ <= 0) return -1;
    const Sizes single = single_.or_else(split(shape));
    constexpr int32_t l0_bytes = 64 << 10;
    Sizes base =
        base_.or_else({std::min(round_up(single.m, fractal), 128), std::min(round_up(single.n, fractal), 256)});
    // As deep as leaves room for two in L0A and L0B.
    const int32_t deepest = l0_bytes / 2 / element_bytes_ / std::max(base.m, base.n) / fractal * fractal;
    if (base.k <= 0) base.k = std::min(round_up(single.k, fractal), std::max(deepest, fractal));
    constexpr int64_t l0c_floats = 32 << 10;
    if (int64_t{base.m} * base.n > l0c_floats ||
        int64_t{std::max(base.m, base.n)} * base.k * element_bytes_ > l0_bytes) {
      return -1;
    }
    tiling_.M = whole.m;
    tiling_.N = whole.n;
    tiling_.Ka = whole.k;
    tiling_.Kb = whole_kb_ > 0 ? whole_kb_ : whole.k;
    tiling_.singleCoreM = single.m;
    tiling_.singleCoreN = single.n;
    tiling_.singleCoreK = single.k;
    tiling_.baseM = base.m;
    tiling_.baseN = base.n;
    tiling_.baseK = base.k;
    opsmith::emulator::fill_l1(tiling_, element_bytes_);
    grid_ = {divide_up(shape.m, single.m), divide_up(shape.n, single.n), 1};
    tiling_.usedCoreNum = static_cast<int32_t>(std::min<int64_t>(int64_t{grid_.m} * grid_.n, cores_));
    tiling = tiling_;
    return 0;
  }

 protected:
  // Each is negative until it is set.
  struct Sizes {
    Sizes or_else(const Sizes& other) const { return {m > 0 ? m : other.m, n > 0 ? n : other.n, k > 0 ? k : other.k}; }

    int32_t m = -1, n = -1, k = -1;
  };

  template <typename T>
  static int32_t keep(T& setting, const T& value) {
    setting = value;
    return 0;
  }

  int32_t cores_ = 1;
  Sizes single_;
  Sizes alignment_;
  Sizes grid_;
  TCubeTiling tiling_;

 private:
  static constexpr int32_t fractal = 16;

  static int32_t divide_up(int32_t value, int32_t divisor) { return (value - 1) / divisor + 1; }
  static int32_t round_up(int32_t value, int32_t multiple) { return divide_up(value, multiple) * multiple; }

  // The grid of cores that gives each the least work, and then the squarest.
  Sizes split(const Sizes& shape) const {
    const Sizes step = alignment_.or_else(base_).or_else({fractal, fractal, fractal});
    const auto cost = [](const Sizes& part) { return std::pair(int64_t{part.m} * part.n, int64_t{part.m} + part.n); };
    const auto cores = [&](const Sizes& part) { return divide_up(shape.m, part.m) * divide_up(shape.n, part.n); };
    Sizes best = shape;
    Sizes even = shape;
    for (int32_t down = 1; down <= (splits_m_ ? cores_ : 1); ++down) {
      const Sizes part{std::min(round_up(divide_up(shape.m, down), step.m), shape.m),
                       std::min(round_up(divide_up(shape.n, splits_n_ ? cores_ / down : 1), step.n), shape.n), shape.k};
      if (cost(part) < cost(best)) best = part;
      if (shape.n % part.n == 0 && cost(part) < cost(even)) even = part;
    }
    // Some kernels, the vendor's examples among them, handle no narrower last column.
    return cores(even) >= cores(best) ? even : best;
  }

  // An operand in L1 is loaded whole.
  bool splits_m_ = true;
  bool splits_n_ = true;
  int32_t element_bytes_ = 2;
  Sizes shape_;
  Sizes whole_;
  int32_t whole_kb_ = -1;
  Sizes base_;
};

class MultiCoreMatmulTiling : public MatmulApiTiling {
 public:
  explicit MultiCoreMatmulTiling(
      const platform_ascendc::PlatformAscendC& platform = platform_ascendc::PlatformAscendC()) {
    cores_ = static_cast<int32_t>(platform.GetCoreNumAiv());
  }

  int32_t SetDim(int32_t cores) { return keep(cores_, cores); }
  int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return keep(single_, {m, n, k}); }
  int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) { return keep(alignment_, {m, n, k}); }

  int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const {
    m = tiling_.singleCoreM;
    n = tiling_.singleCoreN;
    k = tiling_.singleCoreK;
    return 0;
  }

  int32_t GetCoreNum(int32_t& cores, int32_t& down, int32_t& across) const {
    cores = tiling_.usedCoreNum;
    down = grid_.m;
    across = grid_.n;
    return 0;
  }
};

using MatmulApiTilingBase = MatmulApiTiling;

}  // namespace matmul_tiling
