// out = a @ b.T, for a [m, k] and b [n, k], from the cube's basic calls. Each buffer is single, and guarded by flags.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t kSide = 128;
constexpr int32_t kDepth = 64;
constexpr int64_t kCores = 20;

__aicore__ inline uint16_t Least(int64_t a, int64_t b) {
  return static_cast<uint16_t>(a < b ? a : b);
}

template <HardEvent kEvent>
__aicore__ inline void Await() {
  SetFlag<kEvent>(EVENT_ID0);
  WaitFlag<kEvent>(EVENT_ID0);
}

template <typename T, TPosition kPosition>
__aicore__ inline LocalTensor<T> Allocate(TPipe& pipe, int32_t count) {
  TBuf<kPosition> buffer;
  pipe.InitBuffer(buffer, count * sizeof(T));
  return buffer.template Get<T>();
}

template <typename T>
__aicore__ inline GlobalTensor<T> At(GM_ADDR start, int64_t offset) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(start) + offset);
  return tensor;
}

template <typename T>
__aicore__ inline void Multiply(GM_ADDR a, GM_ADDR b, GM_ADDR out, int64_t m, int64_t n, int64_t k) {
  constexpr int32_t kStrip = 32 / sizeof(T);
  TPipe pipe;
  const LocalTensor<T> a1 = Allocate<T, TPosition::A1>(pipe, kSide * kDepth);
  const LocalTensor<T> b1 = Allocate<T, TPosition::B1>(pipe, kSide * kDepth);
  const LocalTensor<T> a2 = Allocate<T, TPosition::A2>(pipe, kSide * kDepth);
  const LocalTensor<T> b2 = Allocate<T, TPosition::B2>(pipe, kSide * kDepth);
  const LocalTensor<float> sums = Allocate<float, TPosition::CO1>(pipe, kSide * kSide);
  const int64_t down = (m + kSide - 1) / kSide;
  const int64_t across = (n + kSide - 1) / kSide;
  for (int64_t tile = GetBlockIdx(); tile < down * across; tile += GetBlockNum()) {
    const int64_t row = tile / across * kSide;
    const int64_t column = tile % across * kSide;
    const uint16_t height = Least(m - row, kSide);
    const uint16_t width = Least(n - column, kSide);
    const uint16_t tall = (height + 15) / 16;  // In fractals.
    const uint16_t wide = (width + 15) / 16;
    for (int64_t start = 0; start < k; start += kDepth) {
      const uint16_t depth = Least(k - start, kDepth);
      const uint8_t strips = (depth + kStrip - 1) / kStrip;
      DataCopy(a1, At<T>(a, row * k + start), Nd2NzParams(1, height, depth, 0, k, tall * 16, 1, 0));
      DataCopy(b1, At<T>(b, column * k + start), Nd2NzParams(1, width, depth, 0, k, wide * 16, 1, 0));
      Await<HardEvent::MTE2_MTE1>();
      for (uint16_t band = 0; band < tall; ++band) {
        LoadData(a2[band * 16 * strips * kStrip], a1, LoadData2DParams(band, strips, tall, 0, 0, false, 0));
      }
      LoadData(b2, b1, LoadData2DParams(0, strips * wide, 1, 0, 0, false, 0));
      Await<HardEvent::MTE1_MTE2>();
      Await<HardEvent::MTE1_M>();
      // Whole fractals, since the chip reads a single row in another layout.
      Mmad(sums, a2, b2, MmadParams(tall * 16, width, depth, 0, false, start == 0));
      Await<HardEvent::M_MTE1>();
    }
    FixpipeParamsV220 result(width, height, tall * 16, n, false);
    if constexpr (std::is_same_v<T, half>) result.quantPre = QuantMode_t::F322F16;
    if constexpr (std::is_same_v<T, bfloat16_t>) result.quantPre = QuantMode_t::F322BF16;
    Await<HardEvent::M_FIX>();
    Fixpipe(At<T>(out, row * n + column), sums, result);
    Await<HardEvent::FIX_M>();
  }
}

extern "C" __global__ __aicore__ void matmul_trans_b(GM_ADDR a, GM_ADDR b, GM_ADDR out, int64_t m, int64_t n, int64_t k,
                                                     int32_t dtype) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
  if (dtype == 0) Multiply<float>(a, b, out, m, n, k);
  if (dtype == 1) Multiply<half>(a, b, out, m, n, k);
  if (dtype == 2) Multiply<bfloat16_t>(a, b, out, m, n, k);
}

extern "C" void matmul_do(void* stream, uint8_t* a, uint8_t* b, uint8_t* out, int64_t m, int64_t n, int64_t k,
                          int32_t dtype) {
  const int64_t tiles = ((m + kSide - 1) / kSide) * ((n + kSide - 1) / kSide);
  const auto blocks = static_cast<uint32_t>(tiles < kCores ? tiles : kCores);
  matmul_trans_b<<<blocks, nullptr, stream>>>(a, b, out, m, n, k, dtype);
}
