#include "tiles.h"

template <typename T>
__aicore__ inline void NormaliseRows(GM_ADDR x, GM_ADDR weight, GM_ADDR out, int64_t rows, int32_t columns, float eps) {
  AscendC::TPipe pipe;
  TileMover<T> mover(pipe, columns);
  const AscendC::LocalTensor<float> weights = Scratch(pipe, columns);
  const AscendC::LocalTensor<float> values = Scratch(pipe, columns);
  const AscendC::LocalTensor<float> squares = Scratch(pipe, columns);
  const AscendC::LocalTensor<float> sum = Scratch(pipe, 8);
  mover.Load(weights, weight, 0, columns);
  for (int64_t row = AscendC::GetBlockIdx(); row < rows; row += AscendC::GetBlockNum()) {
    mover.Load(values, x, row * columns, columns);
    AscendC::Mul(squares, values, values, columns);
    AscendC::ReduceSum(sum, squares, squares, columns);
    // Not Rsqrt, which the chip only approximates.
    const float scale = 1.0f / sqrt(sum.GetValue(0) / static_cast<float>(columns) + eps);
    AscendC::Muls(values, values, scale, columns);
    AscendC::Mul(values, values, weights, columns);
    mover.Store(out, row * columns, values, columns);
  }
}

extern "C" __global__ __aicore__ void rms_norm(GM_ADDR x, GM_ADDR weight, GM_ADDR out, int64_t rows, int32_t columns,
                                               float eps, int32_t dtype) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  if (dtype == 0) NormaliseRows<float>(x, weight, out, rows, columns, eps);
  if (dtype == 1) NormaliseRows<half>(x, weight, out, rows, columns, eps);
  if (dtype == 2) NormaliseRows<bfloat16_t>(x, weight, out, rows, columns, eps);
}

extern "C" void rms_norm_do(uint32_t blocks, void* stream, uint8_t* x, uint8_t* weight, uint8_t* out, int64_t rows,
                            int32_t columns, float eps, int32_t dtype) {
  rms_norm<<<blocks, nullptr, stream>>>(x, weight, out, rows, columns, eps, dtype);
}
