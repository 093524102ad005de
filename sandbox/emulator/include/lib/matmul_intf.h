// The Matmul object, as a plain GEMM over row-major matrices that runs on the core that calls it.
#pragma once

#include "kernel_operator.h"

enum class CubeFormat { ND, NZ };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };

namespace AscendC {

using ::CubeFormat;
using ::LayoutMode;

// These choose how the chip buffers tiles, which does not change the result.
struct MatmulConfig {};
constexpr MatmulConfig CFG_NORM;
constexpr MatmulConfig CFG_MDL;

template <typename... Options>
constexpr MatmulConfig GetNormalConfig(Options... /*options*/) {
  return {};
}

template <typename... Options>
constexpr MatmulConfig GetMDLConfig(Options... /*options*/) {
  return {};
}

template <TPosition position, CubeFormat layout, typename Element, bool transposable = false,
          LayoutMode batches = LayoutMode::NONE>
struct MatmulType {
  static_assert(layout == CubeFormat::ND, "Matmul: formats other than CubeFormat::ND are not in the emulator");
  static_assert(batches == LayoutMode::NONE || batches == LayoutMode::NORMAL,
                "Matmul: batch layouts other than LayoutMode::NORMAL are not in the emulator");
  using T = Element;
  static constexpr TPosition pos = position;
  static constexpr bool isTrans = transposable;
};

template <typename AType, typename BType, typename CType, typename BiasType = CType,
          const MatmulConfig& config = CFG_NORM>
class Matmul {
  using A = typename AType::T;
  using B = typename BType::T;
  using C = typename CType::T;
  using Site = emulator::Site;
  static_assert(AType::pos == TPosition::GM && BType::pos == TPosition::GM,
                "Matmul: inputs outside global memory are not in the emulator");
  static_assert(!std::is_same_v<C, int8_t>, "Matmul: quantising to int8_t is not in the emulator");
  static_assert(std::is_same_v<A, B> && (std::is_same_v<A, int8_t> ? emulator::is_one_of<C, int32_t, half>
                                                                   : emulator::is_one_of<A, half, bfloat16_t, float> &&
                                                                         emulator::is_one_of<C, A, float>),
                "Matmul: A and B must share a type. half and bfloat16_t give that type or float; float gives float; "
                "int8_t gives int32_t or, dequantised, half");

 public:
  void Init(const TCubeTiling* tiling, TPipe* /*pipe*/ = nullptr) {
    tiling_ = *tiling;
    c_row_stride_ = tiling->N;
  }

  void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
  void SetOrgShape(int m, int n, int ka, int kb, int c_columns = 0) {
    tiling_.M = m;
    tiling_.N = n;
    tiling_.Ka = ka;
    tiling_.Kb = kb;
    c_row_stride_ = c_columns != 0 ? c_columns : n;
  }

  void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
  void SetTail(int m = -1, int n = -1, int k = -1) {
    if (m != -1) tiling_.singleCoreM = m;
    if (n != -1) tiling_.singleCoreN = n;
    if (k != -1) tiling_.singleCoreK = k;
    tile_ = -1;
  }

  // The documentation asks for MatmulType's fourth argument before a transpose, but the chip does without.
  void SetTensorA(const GlobalTensor<A>& a, bool transposed = false) {
    a_ = {a.ref(), 0, transposed};
    tile_ = -1;
  }

  void SetTensorB(const GlobalTensor<B>& b, bool transposed = false) {
    b_ = {b.ref(), 0, transposed};
    tile_ = -1;
  }

  void SetBias(const GlobalTensor<typename BiasType::T>& bias, Site site = Site::here()) {
    if (tiling_.isBias == 0) emulator::raise_fault({"SetBias", site}, "needs a TCubeTiling with isBias set");
    bias_ = bias.ref();
    has_bias_ = true;
  }

  void DisableBias() { has_bias_ = false; }
  void ClearBias() { DisableBias(); }

  void SetQuantScalar(uint64_t word) {
    scale_ = word;
    scaling_ = Scaling::whole;
  }

  void SetQuantVector(const GlobalTensor<uint64_t>& words) {
    column_scales_ = words.ref();
    scaling_ = Scaling::by_column;
  }

  // Here the product needs no scratch space, runs on the core that asks for it, and keeps float's precision.
  void SetLocalWorkspace(const LocalTensor<uint8_t>& /*scratch*/) {}
  template <typename T>
  void SetWorkspace(const GlobalTensor<T>& /*scratch*/) {}
  template <typename T>
  void SetWorkspace(__gm__ const T* /*scratch*/, int /*size*/) {}
  void SetSubBlockIdx(uint8_t index) { sub_block_ = index; }
  uint8_t GetSubBlockIdx() const { return sub_block_; }
  void SetHF32(bool /*is_on*/ = false, int32_t /*rounding*/ = 0) {}

  template <bool sync = true, template <typename> class Tensor>
  void IterateAll(const Tensor<C>& c, uint8_t atomic = 0, bool sequential = false, bool /*will_wait*/ = false,
                  Site site = Site::here()) {
    const emulator::Call call{"IterateAll", site};
    emulator::store_product(call, whole_product(call), c.ref(), sequential ? tiling_.singleCoreN : c_row_stride_,
                            accumulates(call, atomic));
  }

  void SetBatchNum(int32_t of_a, int32_t of_b) {
    a_batches_ = of_a;
    b_batches_ = of_b;
  }

  // Matrices lie end to end. Each of the side that has fewer serves several of the other.
  template <bool sync = true, bool will_wait = false, template <typename> class Tensor, typename Count,
            typename = std::enable_if_t<!std::is_same_v<Count, bool>>>
  void IterateBatch(const Tensor<C>& c, Count of_a, int64_t of_b, bool /*sequential*/, uint32_t /*a_stride*/ = 0,
                    uint32_t /*b_stride*/ = 0, uint32_t /*c_stride*/ = 0, Site site = Site::here()) {
    const emulator::Call call{"IterateBatch", site};
    const int64_t batches = ::max(of_a, of_b);
    if (of_a == 0 || of_b == 0 || batches % ::min(of_a, of_b) != 0) {
      emulator::raise_fault(call, "needs positive batch counts, one a multiple of the other");
    }
    for (int64_t batch = 0; batch < batches; ++batch) {
      emulator::Product product = whole_product(call);
      product.a.data.address += batch * of_a / batches * product.rows * product.depth * sizeof(A);
      product.b.data.address += batch * of_b / batches * product.depth * product.columns * sizeof(B);
      emulator::GlobalRef bias = bias_;
      bias.address += batch * product.columns * sizeof(typename BiasType::T);
      if (has_bias_) product.bias = &bias;
      emulator::store_product(call, product, c[batch * product.rows * product.columns].ref(), product.columns, false);
    }
  }

  // The form for a cube core, after SetBatchNum.
  void IterateBatch(const GlobalTensor<C>& c, bool adds_to_last, uint8_t atomic, bool sequential,
                    Site site = Site::here()) {
    if (adds_to_last || atomic != 0)
      emulator::raise_fault({"IterateBatch", site}, "that accumulates is not in the emulator");
    IterateBatch<true, false>(c, a_batches_, b_batches_, sequential, 0, 0, 0, site);
  }

  // Every product is over by the time its call returns.
  void WaitIterateAll() {}
  void WaitIterateBatch() {}
  void WaitGetTensorC() {}

  // Moves to the next baseM x baseN tile, which GetTensorC then computes.
  template <bool sync = true>
  bool Iterate(Site site = Site::here()) {
    if (tiling_.baseM <= 0 || tiling_.baseN <= 0) {
      emulator::raise_fault({"Iterate", site}, "needs a TCubeTiling with positive baseM and baseN");
    }
    if (++tile_ < tiles_down() * tiles_across()) return true;
    tile_ = -1;
    return false;
  }

  // Writes the tile at its place in C, or packed at the start of `c` if `sequential`.
  template <bool sync = true, template <typename> class Tensor>
  void GetTensorC(const Tensor<C>& c, uint8_t atomic = 0, bool sequential = false, Site site = Site::here()) {
    const emulator::Call call{"GetTensorC", site};
    if (tile_ < 0) emulator::raise_fault(call, "needs an Iterate that returned true before it");
    emulator::Product tile = whole_product(call);
    const bool goes_down_first = tiling_.iterateOrder == 0;
    tile.first_row = tiling_.baseM * (goes_down_first ? tile_ % tiles_down() : tile_ / tiles_across());
    tile.first_column = tiling_.baseN * (goes_down_first ? tile_ / tiles_down() : tile_ % tiles_across());
    tile.rows = ::min(tile.rows - tile.first_row, tiling_.baseM);
    tile.columns = ::min(tile.columns - tile.first_column, tiling_.baseN);
    const int64_t start = sequential ? 0 : tile.first_row * c_row_stride_ + tile.first_column;
    emulator::store_product(call, tile, c[start].ref(), sequential ? tile.columns : c_row_stride_,
                            accumulates(call, atomic));
  }

  void End() { tile_ = -1; }

 private:
  enum class Scaling : uint8_t { none, whole, by_column };

  static bool accumulates(const emulator::Call& call, uint8_t atomic) {
    if (atomic > 1) emulator::raise_fault(call, "with an atomic mode other than 0 or 1 (add) is not in the emulator");
    return atomic == 1;
  }

  emulator::Product whole_product(const emulator::Call& call) const {
    if (a_.data.address == 0 || b_.data.address == 0)
      emulator::raise_fault(call, "needs SetTensorA and SetTensorB first");
    return {{a_.data, a_.is_transposed ? tiling_.M : tiling_.Ka, a_.is_transposed},
            {b_.data, b_.is_transposed ? tiling_.Kb : tiling_.N, b_.is_transposed},
            has_bias_ ? &bias_ : nullptr,
            0,
            0,
            tiling_.singleCoreM,
            tiling_.singleCoreN,
            tiling_.singleCoreK,
            scaling_ == Scaling::by_column ? &column_scales_ : nullptr,
            scaling_ == Scaling::whole ? &scale_ : nullptr};
  }

  int64_t tiles_down() const { return DivCeil(tiling_.singleCoreM, tiling_.baseM); }
  int64_t tiles_across() const { return DivCeil(tiling_.singleCoreN, tiling_.baseN); }

  TCubeTiling tiling_;
  int64_t c_row_stride_ = 0;
  emulator::GlobalMatrix a_;
  emulator::GlobalMatrix b_;
  emulator::GlobalRef bias_;
  bool has_bias_ = false;
  Scaling scaling_ = Scaling::none;
  uint64_t scale_ = 0;
  emulator::GlobalRef column_scales_;
  uint32_t a_batches_ = 1;
  uint32_t b_batches_ = 1;
  uint8_t sub_block_ = 0;
  int64_t tile_ = -1;
};

// The same, used on a cube core without REGIST_MATMUL_OBJ.
template <typename AType, typename BType, typename CType, typename BiasType = CType,
          const MatmulConfig& config = CFG_NORM>
struct MatmulImpl : Matmul<AType, BType, CType, BiasType, config> {
  void Init(const TCubeTiling* tiling, TPipe* pipe = nullptr) {
    emulator::imply_task_type({1, 0});
    Matmul<AType, BType, CType, BiasType, config>::Init(tiling, pipe);
  }
};

}  // namespace AscendC

namespace matmul = AscendC;

using AscendC::CFG_MDL;
using AscendC::CFG_NORM;
using AscendC::GetMDLConfig;
using AscendC::GetNormalConfig;
using AscendC::MatmulConfig;

namespace opsmith::emulator {

inline void register_matmuls() {}

// The tiling may come later, through Init.
template <typename Object>
void register_matmuls(Object& /*object*/) {}

template <typename Object, typename... Rest>
void register_matmuls(Object& object, const TCubeTiling* tiling, Rest&&... rest) {
  if (tiling != nullptr) object.Init(tiling);
  register_matmuls(rest...);
}

}  // namespace opsmith::emulator

#ifdef ASCENDC_CUBE_ONLY
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) \
  ::opsmith::emulator::imply_task_type({1, 0}); \
  if ASCEND_IS_AIV                              \
    return;                                     \
  ::opsmith::emulator::register_matmuls(__VA_ARGS__)
#else
// On the chip the cube core serves the vector cores' requests from here on, and runs none of the kernel that follows.
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) \
  ::opsmith::emulator::imply_task_type({1, 2}); \
  if ASCEND_IS_AIC                              \
    return;                                     \
  ::opsmith::emulator::register_matmuls(__VA_ARGS__)
#endif
