#include "tiles.h"

constexpr int32_t kTile = 8192;

template <typename T>
__aicore__ inline void LeakyReluTiles(GM_ADDR x, GM_ADDR out, int64_t count, float slope) {
  AscendC::TPipe pipe;
  TileMover<T> mover(pipe, kTile);
  const AscendC::LocalTensor<float> values = Scratch(pipe, kTile);
  // The blocks take tiles in turn. The last tile is usually short.
  for (int64_t start = AscendC::GetBlockIdx() * kTile; start < count; start += AscendC::GetBlockNum() * kTile) {
    const auto length = static_cast<int32_t>(count - start < kTile ? count - start : kTile);
    mover.Load(values, x, start, length);
    AscendC::LeakyRelu(values, values, slope, length);
    mover.Store(out, start, values, length);
  }
}

extern "C" __global__ __aicore__ void leaky_relu(GM_ADDR x, GM_ADDR out, int64_t count, float slope, int32_t dtype) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  if (dtype == 0) LeakyReluTiles<float>(x, out, count, slope);
  if (dtype == 1) LeakyReluTiles<half>(x, out, count, slope);
  if (dtype == 2) LeakyReluTiles<bfloat16_t>(x, out, count, slope);
}

extern "C" void leaky_relu_do(uint32_t blocks, void* stream, uint8_t* x, uint8_t* out, int64_t count, float slope,
                              int32_t dtype) {
  leaky_relu<<<blocks, nullptr, stream>>>(x, out, count, slope, dtype);
}
