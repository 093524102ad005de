#include "tiles.h"

constexpr int32_t kTile = 4096;

template <typename T>
__aicore__ inline void SiluTiles(GM_ADDR x, GM_ADDR out, int64_t count) {
  AscendC::TPipe pipe;
  TileMover<T> mover(pipe, kTile);
  const AscendC::LocalTensor<float> values = Scratch(pipe, kTile);
  const AscendC::LocalTensor<float> divisors = Scratch(pipe, kTile);
  for (int64_t start = AscendC::GetBlockIdx() * kTile; start < count; start += AscendC::GetBlockNum() * kTile) {
    const auto length = static_cast<int32_t>(count - start < kTile ? count - start : kTile);
    mover.Load(values, x, start, length);
    AscendC::Muls(divisors, values, -1.0f, length);
    AscendC::Exp(divisors, divisors, length);
    AscendC::Adds(divisors, divisors, 1.0f, length);
    AscendC::Div(values, values, divisors, length);
    mover.Store(out, start, values, length);
  }
}

extern "C" __global__ __aicore__ void silu(GM_ADDR x, GM_ADDR out, int64_t count, int32_t dtype) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  if (dtype == 0) SiluTiles<float>(x, out, count);
  if (dtype == 1) SiluTiles<half>(x, out, count);
  if (dtype == 2) SiluTiles<bfloat16_t>(x, out, count);
}

extern "C" void silu_do(uint32_t blocks, void* stream, uint8_t* x, uint8_t* out, int64_t count, int32_t dtype) {
  silu<<<blocks, nullptr, stream>>>(x, out, count, dtype);
}
