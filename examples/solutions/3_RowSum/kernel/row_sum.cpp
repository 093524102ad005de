#include "tiles.h"

constexpr int32_t kTile = 4096;

template <typename T>
__aicore__ inline void RowSum(GM_ADDR x, GM_ADDR out, int64_t rows, int64_t columns) {
  AscendC::TPipe pipe;
  TileMover<T> mover(pipe, kTile);
  const AscendC::LocalTensor<float> values = Scratch(pipe, kTile);
  const AscendC::LocalTensor<float> work = Scratch(pipe, kTile);
  const AscendC::LocalTensor<float> part = Scratch(pipe, 8);
  const AscendC::LocalTensor<float> total = Scratch(pipe, 8);
  for (int64_t row = AscendC::GetBlockIdx(); row < rows; row += AscendC::GetBlockNum()) {
    AscendC::Duplicate(total, 0.0f, 1);
    for (int64_t start = 0; start < columns; start += kTile) {
      const auto length = static_cast<int32_t>(columns - start < kTile ? columns - start : kTile);
      mover.Load(values, x, row * columns + start, length);
      AscendC::ReduceSum(part, values, work, length);
      AscendC::Add(total, total, part, 1);
    }
    mover.Store(out, row, total, 1);
  }
}

extern "C" __global__ __aicore__ void row_sum(GM_ADDR x, GM_ADDR out, int64_t rows, int64_t columns, int32_t dtype) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  if (dtype == 0) RowSum<float>(x, out, rows, columns);
  if (dtype == 1) RowSum<half>(x, out, rows, columns);
  if (dtype == 2) RowSum<bfloat16_t>(x, out, rows, columns);
}

extern "C" void row_sum_do(uint32_t blocks, void* stream, uint8_t* x, uint8_t* out, int64_t rows, int64_t columns,
                           int32_t dtype) {
  row_sum<<<blocks, nullptr, stream>>>(x, out, rows, columns, dtype);
}
