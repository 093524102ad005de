#include "tiles.h"

constexpr int32_t kTile = 4096;

template <typename T>
__aicore__ inline void ScaledAdd(GM_ADDR x, GM_ADDR y, GM_ADDR out, int64_t count, float alpha) {
  AscendC::TPipe pipe;
  TileMover<T> mover(pipe, kTile);
  const AscendC::LocalTensor<float> sums = Scratch(pipe, kTile);
  const AscendC::LocalTensor<float> addends = Scratch(pipe, kTile);
  for (int64_t start = AscendC::GetBlockIdx() * kTile; start < count; start += AscendC::GetBlockNum() * kTile) {
    const auto length = static_cast<int32_t>(count - start < kTile ? count - start : kTile);
    mover.Load(sums, x, start, length);
    mover.Load(addends, y, start, length);
    AscendC::Axpy(sums, addends, alpha, length);
    mover.Store(out, start, sums, length);
  }
}

extern "C" __global__ __aicore__ void scaled_add(GM_ADDR x, GM_ADDR y, GM_ADDR out, int64_t count, float alpha,
                                                 int32_t dtype) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  if (dtype == 0) ScaledAdd<float>(x, y, out, count, alpha);
  if (dtype == 1) ScaledAdd<half>(x, y, out, count, alpha);
  if (dtype == 2) ScaledAdd<bfloat16_t>(x, y, out, count, alpha);
}

extern "C" void scaled_add_do(uint32_t blocks, void* stream, uint8_t* x, uint8_t* y, uint8_t* out, int64_t count,
                              float alpha, int32_t dtype) {
  scaled_add<<<blocks, nullptr, stream>>>(x, y, out, count, alpha, dtype);
}
