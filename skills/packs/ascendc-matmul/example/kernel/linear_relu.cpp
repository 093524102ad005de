// out = relu(x @ weight.T + bias), for half x [M, K] and weight [N, K]. The product stays in float until the end.
#include "lib/matmul_intf.h"
#include "tiles.h"

using namespace AscendC;

using Rows = matmul::MatmulType<TPosition::GM, CubeFormat::ND, half>;
using Transposed = matmul::MatmulType<TPosition::GM, CubeFormat::ND, half, true>;
using Floats = matmul::MatmulType<TPosition::GM, CubeFormat::ND, float>;

constexpr int32_t kTile = 4096;

template <typename T>
__aicore__ inline GlobalTensor<T> At(GM_ADDR start, int64_t offset) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(start) + offset);
  return tensor;
}

__aicore__ inline int32_t Least(int64_t a, int64_t b) {
  return static_cast<int32_t>(a < b ? a : b);
}

extern "C" __global__ __aicore__ void linear_relu(GM_ADDR x, GM_ADDR weight, GM_ADDR bias, GM_ADDR product, GM_ADDR out,
                                                  GM_ADDR workspace, GM_ADDR tiling_bytes) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
  TCubeTiling tiling;
  for (uint32_t word = 0; word < sizeof(tiling) / sizeof(int32_t); ++word) {
    reinterpret_cast<int32_t*>(&tiling)[word] = reinterpret_cast<__gm__ int32_t*>(tiling_bytes)[word];
  }
  TPipe pipe;
  matmul::Matmul<Rows, Transposed, Floats> mm;
  SetSysWorkspace(workspace);
  // The cube core stays in here and serves its two vector cores, which run the rest.
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);

  const int64_t down = (tiling.M + tiling.singleCoreM - 1) / tiling.singleCoreM;
  const int64_t row = GetBlockIdx() % down * tiling.singleCoreM;
  const int64_t column = GetBlockIdx() / down * tiling.singleCoreN;
  if (column >= tiling.N) return;
  const int32_t height = Least(tiling.M - row, tiling.singleCoreM);
  const int32_t width = Least(tiling.N - column, tiling.singleCoreN);
  mm.SetTensorA(At<half>(x, row * tiling.Ka));
  mm.SetTensorB(At<half>(weight, column * tiling.Kb), true);
  mm.SetTail(height, width);
  mm.IterateAll(At<float>(product, row * tiling.N + column));
  mm.End();

  // Each core finishes the patch that it asked for, so no barrier between cores is needed.
  TileMover<float> floats(pipe, kTile);
  TileMover<half> halves(pipe, kTile);
  const LocalTensor<float> values = Scratch(pipe, kTile);
  const LocalTensor<float> shifts = Scratch(pipe, kTile);
  for (int64_t start = column; start < column + width; start += kTile) {
    const int32_t length = Least(column + width - start, kTile);
    halves.Load(shifts, bias, start, length);
    for (int64_t line = row; line < row + height; ++line) {
      floats.Load(values, product, line * tiling.N + start, length);
      AddRelu(values, values, shifts, length);
      halves.Store(out, line * tiling.N + start, values, length);
    }
  }
}

extern "C" void linear_relu_do(uint32_t blocks, void* stream, uint8_t* x, uint8_t* weight, uint8_t* bias,
                               uint8_t* product, uint8_t* out, uint8_t* workspace, uint8_t* tiling) {
  linear_relu<<<blocks, nullptr, stream>>>(x, weight, bias, product, out, workspace, tiling);
}
