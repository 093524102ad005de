// The Matmul object, as a plain GEMM over row-major matrices that runs on the core that calls it.
#pragma once

#include "kernel_operator.h"

enum class CubeFormat { ND, NZ };

namespace AscendC {

using ::CubeFormat;

// These choose how the chip buffers tiles, which does not change the result.
struct MatmulConfig {};
constexpr MatmulConfig CFG_NORM;
constexpr MatmulConfig CFG_MDL;

template <TPosition position, CubeFormat layout, typename Element, bool transposable = false>
struct MatmulType {
  static_assert(layout == CubeFormat::ND, "Matmul: formats other than CubeFormat::ND are not in the emulator");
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
  static_assert(std::is_same_v<A, B> && (std::is_same_v<A, int8_t> ? std::is_same_v<C, int32_t>
                                                                   : emulator::is_one_of<A, half, bfloat16_t, float> &&
                                                                         emulator::is_one_of<C, A, float>),
                "Matmul: A and B must share a type. half and bfloat16_t give that type or float; float gives float; "
                "int8_t gives int32_t");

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

  void SetTensorA(const GlobalTensor<A>& a, bool transposed = false, Site site = Site::here()) {
    set_input({"SetTensorA", site}, a_, a.ref(), transposed, AType::isTrans);
  }

  void SetTensorB(const GlobalTensor<B>& b, bool transposed = false, Site site = Site::here()) {
    set_input({"SetTensorB", site}, b_, b.ref(), transposed, BType::isTrans);
  }

  void SetBias(const GlobalTensor<typename BiasType::T>& bias, Site site = Site::here()) {
    if (tiling_.isBias == 0) emulator::raise_fault({"SetBias", site}, "needs a TCubeTiling with isBias set");
    bias_ = bias.ref();
    has_bias_ = true;
  }

  void DisableBias() { has_bias_ = false; }
  void ClearBias() { DisableBias(); }

  // The product needs no scratch space here.
  void SetLocalWorkspace(const LocalTensor<uint8_t>& /*scratch*/) {}

  template <bool sync = true, template <typename> class Tensor>
  void IterateAll(const Tensor<C>& c, uint8_t atomic = 0, Site site = Site::here()) {
    const emulator::Call call{"IterateAll", site};
    emulator::store_product(call, whole_product(call), c.ref(), c_row_stride_, accumulates(call, atomic));
  }

  void WaitIterateAll() {}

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
  void set_input(const emulator::Call& call, emulator::GlobalMatrix& input, const emulator::GlobalRef& data,
                 bool transposed, bool transposable) {
    if (transposed && !transposable)
      emulator::raise_fault(call, "can transpose only if MatmulType's fourth argument is true");
    input = {data, 0, transposed};
    tile_ = -1;
  }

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
            tiling_.singleCoreK};
  }

  int64_t tiles_down() const { return DivCeil(tiling_.singleCoreM, tiling_.baseM); }
  int64_t tiles_across() const { return DivCeil(tiling_.singleCoreN, tiling_.baseN); }

  TCubeTiling tiling_;
  int64_t c_row_stride_ = 0;
  emulator::GlobalMatrix a_;
  emulator::GlobalMatrix b_;
  emulator::GlobalRef bias_;
  bool has_bias_ = false;
  int64_t tile_ = -1;
};

}  // namespace AscendC

namespace matmul {
using AscendC::Matmul;
using AscendC::MatmulType;
}  // namespace matmul

using AscendC::CFG_MDL;
using AscendC::CFG_NORM;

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
