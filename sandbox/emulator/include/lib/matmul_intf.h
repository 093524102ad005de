// The Matmul object, as a plain GEMM that runs on the core that calls it.
#pragma once

#include "ascendc/matmul_types.hpp"
#include "kernel_operator.h"
#include "opsmith/matmul_calls.hpp"

namespace AscendC {

template <typename AType, typename BType, typename CType, typename BiasType = CType, const auto& config = CFG_NORM>
class Matmul {
  using A = typename AType::T;
  using B = typename BType::T;
  using C = typename CType::T;
  using Matrix = emulator::Matrix;
  using Site = emulator::Site;
  static_assert(CType::pos != TPosition::CO1, "Matmul: a result in CO1 is not in the emulator");
  static_assert(!AType::ibShare || !BType::ibShare,
                "Matmul: sharing both A and B between vector cores is not in the emulator");
  static_assert(std::is_same_v<A, B> && (emulator::is_one_of<A, int8_t, int4b_t>
                                             ? emulator::is_one_of<C, int32_t, half, int8_t>
                                             : emulator::is_one_of<A, half, bfloat16_t, float> &&
                                                   emulator::is_one_of<C, half, bfloat16_t, float, int8_t>),
                "Matmul: A and B must share a type. half, bfloat16_t and float give any of those; int8_t and int4b_t "
                "give int32_t or, dequantised, half; and a quantised result is int8_t");

 public:
  // The tiling may be null, where it is a constant or comes later.
  void Init(const TCubeTiling* tiling, TPipe* /*pipe*/ = nullptr) {
    if constexpr (std::is_same_v<std::decay_t<decltype(config)>, MatmulApiStaticTiling>) {
      if (tiling == nullptr) tiling = &config;
    }
    if (tiling == nullptr) return;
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
  template <template <typename> class Tensor>
  void SetTensorA(const Tensor<A>& a, bool transposed = false, Site site = Site::here()) {
    set({"SetTensorA", site}, a_, a);
    a_.is_transposed = transposed;
    tile_ = -1;
  }

  template <template <typename> class Tensor>
  void SetTensorB(const Tensor<B>& b, bool transposed = false, Site site = Site::here()) {
    set({"SetTensorB", site}, b_, b);
    b_.is_transposed = transposed;
    tile_ = -1;
  }

  void SetTensorA(A /*scalar*/) { static_assert(sizeof(A) == 0, "Matmul: a scalar operand is not in the emulator"); }
  void SetTensorB(B /*scalar*/) { static_assert(sizeof(B) == 0, "Matmul: a scalar operand is not in the emulator"); }

  template <template <typename> class Tensor>
  void SetBias(const Tensor<typename BiasType::T>& bias, Site site = Site::here()) {
    if (tiling_.isBias == 0) emulator::raise_fault({"SetBias", site}, "needs a TCubeTiling with isBias set");
    set({"SetBias", site}, bias_, bias);
  }

  void DisableBias() { bias_ = {}; }
  void ClearBias() { DisableBias(); }

  void SetQuantScalar(uint64_t word) {
    scale_ = word;
    has_scale_ = true;
    column_scales_ = {};
  }

  template <template <typename> class Tensor>
  void SetQuantVector(const Tensor<uint64_t>& words, Site site = Site::here()) {
    set({"SetQuantVector", site}, column_scales_, words);
  }

  // Here the product needs no scratch space, runs on the core that asks for it, and keeps float's precision.
  void SetLocalWorkspace(const LocalTensor<uint8_t>& /*scratch*/) {}
  template <typename T>
  void SetWorkspace(const GlobalTensor<T>& scratch) {
    SetWorkspace(scratch.GetPhyAddr(), 0);
  }
  template <typename T>
  void SetWorkspace(__gm__ const T* scratch, int /*size*/) {
    workspace_.SetGlobalBuffer((__gm__ C*)scratch);
  }
  void SetSubBlockIdx(uint8_t index) { sub_block_ = index; }
  uint8_t GetSubBlockIdx() const { return sub_block_; }
  void SetHF32(bool /*is_on*/ = false, int32_t /*rounding*/ = 0) {}

  template <bool sync = true, template <typename> class Tensor>
  void IterateAll(const Tensor<C>& c, uint8_t atomic = 0, bool sequential = false, bool /*will_wait*/ = false,
                  bool only_signals = false, Site site = Site::here()) {
    const emulator::Call call{"IterateAll", site};
    if (only_signals) return;
    emulator::Product whole = whole_product(call);
    whole.plan.is_awaited = sync;
    emulator::store_product(call, whole, sequential ? packed(c, whole) : in_place(c), 0, 0, atomic_mode(call, atomic));
  }

  void SetBatchNum(int32_t of_a, int32_t of_b) {
    a_batches_ = of_a;
    b_batches_ = of_b;
  }

  // Matrices lie end to end. Each of the side that has fewer serves several of the other.
  template <bool sync = true, bool will_wait = false, template <typename> class Tensor, typename Count,
            typename = std::enable_if_t<!std::is_same_v<Count, bool>>>
  void IterateBatch(const Tensor<C>& c, Count of_a, int64_t of_b, bool /*sequential*/, uint32_t /*a_stride*/ = 0,
                    uint32_t /*b_stride*/ = 0, uint32_t /*c_stride*/ = 0, bool adds_to_last = false, uint8_t atomic = 0,
                    Site site = Site::here()) {
    const emulator::Call call{"IterateBatch", site};
    if (adds_to_last) emulator::raise_fault(call, "with partial sums is not in the emulator");
    const int64_t batches = ::max(of_a, of_b);
    if (of_a == 0 || of_b == 0 || batches % ::min(of_a, of_b) != 0) {
      emulator::raise_fault(call, "needs positive batch counts, one a multiple of the other");
    }
    for (int64_t batch = 0; batch < batches; ++batch) {
      emulator::Product product = whole_product(call);
      product.a.start = batch * of_a / batches * size_of_one(product.a, product.rows, product.depth);
      product.b.start = batch * of_b / batches * size_of_one(product.b, product.depth, product.columns);
      product.bias.start = batch * product.columns;
      Matrix result = packed(c, product);
      result.start = batch * size_of_one(result, product.rows, product.columns);
      emulator::store_product(call, product, result, 0, 0, atomic_mode(call, atomic));
    }
  }

  // The form for a cube core, after SetBatchNum.
  template <template <typename> class Tensor>
  void IterateBatch(const Tensor<C>& c, bool adds_to_last, uint8_t atomic, bool sequential, uint32_t /*a_stride*/ = 0,
                    uint32_t /*b_stride*/ = 0, uint32_t /*c_stride*/ = 0, Site site = Site::here()) {
    IterateBatch<true, false>(c, a_batches_, b_batches_, sequential, 0, 0, 0, adds_to_last, atomic, site);
  }

  // Every product is over by the time its call returns, except in the cost model.
  void WaitIterateAll() { emulator::wait_for_products(); }
  void WaitIterateBatch() {}
  void WaitGetTensorC() {}

  // Moves to the next baseM x baseN tile, which GetTensorC then computes. Without `sync` the first call starts all the
  // tiles, and each GetTensorC takes the next.
  template <bool sync = true>
  bool Iterate(bool adds_to_last = false, Site site = Site::here()) {
    if (adds_to_last) emulator::raise_fault({"Iterate", site}, "with partial sums is not in the emulator");
    if (tiling_.baseM <= 0 || tiling_.baseN <= 0) {
      emulator::raise_fault({"Iterate", site}, "needs a TCubeTiling with positive baseM and baseN");
    }
    if (tile_ < 0) tiles_taken_ = sync ? -1 : 0;
    if (++tile_ < tiles_down() * tiles_across()) return true;
    tile_ = -1;
    return false;
  }

  // Writes the tile at its place in C, or packed at the start of `c` if `sequential`.
  template <bool sync = true, template <typename> class Tensor>
  void GetTensorC(const Tensor<C>& c, uint8_t atomic = 0, bool sequential = false, Site site = Site::here()) {
    const emulator::Call call{"GetTensorC", site};
    const bool runs_ahead = tiles_taken_ >= 0;
    const int64_t index = runs_ahead ? tiles_taken_++ : tile_;
    if (index < 0 || index >= tiles_down() * tiles_across()) {
      emulator::raise_fault(call, "needs an Iterate that returned true before it");
    }
    emulator::Product tile = whole_product(call);
    tile.plan.was_requested = runs_ahead && index > 0;
    const bool goes_down_first = tile.plan.goes_down_first;
    tile.first_row = tiling_.baseM * (goes_down_first ? index % tiles_down() : index / tiles_across());
    tile.first_column = tiling_.baseN * (goes_down_first ? index / tiles_down() : index % tiles_across());
    tile.rows = ::min(tile.rows - tile.first_row, tiling_.baseM);
    tile.columns = ::min(tile.columns - tile.first_column, tiling_.baseN);
    if (sequential || (runs_ahead && CType::pos != TPosition::GM)) {
      return emulator::store_product(call, tile, packed(c, tile), 0, 0, atomic_mode(call, atomic));
    }
    emulator::store_product(call, tile, in_place(c), tile.first_row, tile.first_column, atomic_mode(call, atomic));
  }

  // The tile stays in the workspace.
  template <bool sync = true>
  GlobalTensor<C> GetTensorC(uint8_t atomic = 0, bool /*sequential*/ = false, Site site = Site::here()) {
    if (tiles_taken_ < 0) emulator::raise_fault({"GetTensorC", site}, "with no tensor needs Iterate<false> before it");
    const GlobalTensor<C> tile = workspace_[tiles_taken_ * tiling_.baseM * tiling_.baseN];
    GetTensorC(tile, atomic, true, site);
    return tile;
  }

  template <bool sync = true, typename T>
  OPSMITH_UNEMULATED bool Iterate(bool adds_to_last, const LocalTensor<T>& sums);
  template <bool sync = true>
  OPSMITH_UNEMULATED void GetTensorC(const GlobalTensor<C>& c, const LocalTensor<C>& copy, uint8_t atomic = 0,
                                     bool sequential = false);
  template <bool sync, bool pads>
  OPSMITH_UNEMULATED void GetTensorC(const LocalTensor<C>& c, uint8_t atomic = 0, bool sequential = false);
  template <bool sync = true, bool pads = false>
  OPSMITH_UNEMULATED void GetTensorC(const LocalTensor<C>& c, uint8_t atomic, bool sequential, uint32_t height,
                                     uint32_t width = 0, uint32_t source_gap = 0, uint32_t gap = 0);

  void End() { tile_ = tiles_taken_ = -1; }

 private:
  static constexpr int64_t fractal_rows = BLOCK_CUBE;

  static emulator::Atomic atomic_mode(const emulator::Call& call, uint8_t atomic) {
    if (atomic > 3) emulator::raise_fault(call, "takes enAtomic 0 (none), 1 (add), 2 (max) or 3 (min)");
    return static_cast<emulator::Atomic>(atomic);
  }

  template <typename T>
  static void set(const emulator::Call& /*call*/, Matrix& operand, const GlobalTensor<T>& tensor) {
    operand = Matrix(tensor.ref());
  }

  template <typename T>
  static void set(const emulator::Call& call, Matrix& operand, const LocalTensor<T>& tensor) {
    operand = emulator::keep_operand(call, &operand, tensor.ref(), tensor.GetLength());
  }

  // In global memory an operand is part of a whole matrix. Elsewhere it is just one core's.
  template <typename Type>
  static Matrix laid_out(Matrix operand, emulator::Shape whole, emulator::Shape single) {
    constexpr auto per_block = static_cast<uint32_t>(emulator::elements_in<typename Type::T>(ONE_BLK_SIZE));
    emulator::Shape stored = operand.is_local ? single : whole;
    if (operand.is_transposed) stored = {stored.columns, stored.rows};
    operand.stride = stored.columns;
    if (Type::format == CubeFormat::NZ) {
      operand.stride = AlignUp(stored.rows, fractal_rows);
      operand.strip_width = per_block;
    }
    return operand;
  }

  template <typename Tensor>
  static Matrix result_in(const Tensor& c, int64_t rows, int64_t columns) {
    Matrix result(c.ref());
    result.stride = CType::format == CubeFormat::ND_ALIGN ? AlignUp(columns, ONE_BLK_SIZE / sizeof(C)) : columns;
    if (CType::format == CubeFormat::NZ) {
      result.stride = rows;
      result.strip_width = sizeof(C) == 1 ? ONE_BLK_SIZE : fractal_rows;
    }
    return result;
  }

  template <typename Tensor>
  static Matrix packed(const Tensor& c, const emulator::Product& part) {
    return result_in(c, AlignUp(part.rows, fractal_rows), part.columns);
  }

  template <typename Tensor>
  Matrix in_place(const Tensor& c) const {
    return result_in(c, tiling_.M, c_row_stride_);
  }

  // The elements of one matrix of a batch.
  static int64_t size_of_one(const Matrix& matrix, int64_t rows, int64_t columns) {
    if (matrix.strip_width == 0) return (matrix.is_transposed ? columns : rows) * matrix.stride;
    return matrix.stride * AlignUp(matrix.is_transposed ? rows : columns, matrix.strip_width);
  }

  emulator::Product whole_product(const emulator::Call& call) const {
    if (!a_.is_set() || !b_.is_set()) emulator::raise_fault(call, "needs SetTensorA and SetTensorB first");
    const int64_t m = tiling_.singleCoreM;
    const int64_t n = tiling_.singleCoreN;
    const int64_t k = tiling_.singleCoreK;
    return {laid_out<AType>(a_, {tiling_.M, tiling_.Ka}, {m, k}),
            laid_out<BType>(b_, {tiling_.Kb, tiling_.N}, {k, n}),
            bias_,
            0,
            0,
            m,
            n,
            k,
            column_scales_,
            has_scale_ ? &scale_ : nullptr,
            {tiling_.baseM, tiling_.baseN, tiling_.baseK, emulator::loads_many_blocks(config), tiling_.stepKa,
             tiling_.stepKb, tiling_.depthA1, tiling_.depthB1, tiling_.iterateOrder == 0}};
  }

  int64_t tiles_down() const { return DivCeil(tiling_.singleCoreM, tiling_.baseM); }
  int64_t tiles_across() const { return DivCeil(tiling_.singleCoreN, tiling_.baseN); }

  TCubeTiling tiling_;
  int64_t c_row_stride_ = 0;
  Matrix a_;
  Matrix b_;
  Matrix bias_;
  Matrix column_scales_;
  bool has_scale_ = false;
  uint64_t scale_ = 0;
  GlobalTensor<C> workspace_;
  uint32_t a_batches_ = 1;
  uint32_t b_batches_ = 1;
  uint8_t sub_block_ = 0;
  int64_t tile_ = -1;
  int64_t tiles_taken_ = -1;  // since Iterate<false>
};

// The same, used on a cube core without REGIST_MATMUL_OBJ.
template <typename AType, typename BType, typename CType, typename BiasType = CType, const auto& config = CFG_NORM>
struct MatmulImpl : Matmul<AType, BType, CType, BiasType, config> {
  void Init(const TCubeTiling* tiling, TPipe* pipe = nullptr) {
    emulator::imply_task_type({1, 0});
    Matmul<AType, BType, CType, BiasType, config>::Init(tiling, pipe);
  }
};

}  // namespace AscendC

namespace matmul = AscendC;

namespace opsmith::emulator {

inline void register_matmuls() {}

// The tiling may come later, through Init.
template <typename Object>
void register_matmuls(Object& object) {
  object.Init(nullptr);
}

template <typename Object, typename... Rest>
void register_matmuls(Object& object, const TCubeTiling* tiling, Rest&&... rest) {
  object.Init(tiling);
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
  ::opsmith::emulator::share_cube_core();       \
  ::opsmith::emulator::register_matmuls(__VA_ARGS__)
#endif
