// The running sum along the middle axis of [outer, length, inner]. It adds in order and keeps half in half, as NumPy
// does. So the vector unit works across sums: a tile holds one step of many sums in each of its rows.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t kSide = 96;
constexpr int32_t kTile = kSide * kSide;
constexpr int32_t kWidestStrip = 512;
constexpr int64_t kCores = 40;

struct Patch {
  int64_t offset, stride;  // In global memory.
  int32_t rows, width;
  int32_t pitch;  // In UB.
};

__aicore__ inline int32_t Least(int64_t a, int64_t b) {
  return static_cast<int32_t>(a < b ? a : b);
}

template <HardEvent kEvent>
__aicore__ inline void Await() {
  SetFlag<kEvent>(EVENT_ID0);
  WaitFlag<kEvent>(EVENT_ID0);
}

template <typename T>
__aicore__ inline LocalTensor<T> Zeros(TPipe& pipe, int32_t count) {
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, count * sizeof(T));
  Duplicate(buffer.Get<int16_t>(), int16_t{0}, count * sizeof(T) / sizeof(int16_t));
  return buffer.Get<T>();
}

template <typename T, typename Sum>
class Scanner {
 public:
  __aicore__ inline Scanner(TPipe& pipe, GM_ADDR x, GM_ADDR out) {
    x_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x));
    out_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(out));
    staged_ = Zeros<T>(pipe, kTile);
    if constexpr (std::is_same_v<T, Sum>) {
      values_ = staged_;
    } else {
      values_ = Zeros<Sum>(pipe, kTile);
    }
    turned_ = Zeros<Sum>(pipe, kTile);
    offsets_ = Zeros<int32_t>(pipe, kTile);
    carry_ = Zeros<Sum>(pipe, kWidestStrip);
    Await<HardEvent::V_MTE2>();
  }

  __aicore__ inline void DownColumns(int64_t outer, int64_t length, int64_t inner) {
    const int64_t strips = (inner + kWidestStrip - 1) / kWidestStrip;
    for (int64_t job = GetBlockIdx(); job < outer * strips; job += GetBlockNum()) {
      const int64_t column = job % strips * kWidestStrip;
      const int32_t width = Least(inner - column, kWidestStrip);
      const int32_t pitch = (width + 15) / 16 * 16;
      const int32_t height = kTile / pitch;
      Duplicate(carry_, static_cast<Sum>(0.0f), width);
      for (int64_t step = 0; step < length; step += height) {
        const int64_t offset = (job / strips * length + step) * inner + column;
        const Patch patch{offset, inner, Least(length - step, height), width, pitch};
        Load(patch);
        Accumulate(values_, patch.rows, width, pitch);
        Store(patch);
      }
    }
  }

  __aicore__ inline void AlongRows(int64_t rows, int64_t length) {
    // The byte offsets that transpose a square tile.
    CreateVecIndex(offsets_, 0, kSide);
    Muls(offsets_, offsets_, static_cast<int32_t>(kSide * sizeof(Sum)), kSide);
    for (int32_t line = 1; line < kSide; ++line) {
      Adds(offsets_[line * kSide], offsets_, static_cast<int32_t>(line * sizeof(Sum)), kSide);
    }
    const LocalTensor<uint32_t> transposing = offsets_.template ReinterpretCast<uint32_t>();
    for (int64_t row = GetBlockIdx() * kSide; row < rows; row += GetBlockNum() * kSide) {
      Duplicate(carry_, static_cast<Sum>(0.0f), kSide);
      for (int64_t step = 0; step < length; step += kSide) {
        const Patch patch{row * length + step, length, Least(rows - row, kSide), Least(length - step, kSide), kSide};
        Load(patch);
        Gather(turned_, values_, transposing, 0, patch.width * kSide);
        Accumulate(turned_, patch.width, patch.rows, kSide);
        Gather(values_, turned_, transposing, 0, patch.rows * kSide);
        Store(patch);
      }
    }
  }

 private:
  __aicore__ inline void Accumulate(const LocalTensor<Sum>& tile, int32_t steps, int32_t sums, int32_t pitch) {
    Add(tile, tile, carry_, sums);
    for (int32_t step = 1; step < steps; ++step) {
      Add(tile[step * pitch], tile[step * pitch], tile[(step - 1) * pitch], sums);
    }
    Muls(carry_, tile[(steps - 1) * pitch], static_cast<Sum>(1.0f), sums);
  }

  __aicore__ inline void Load(const Patch& patch) {
    const DataCopyExtParams rows{Chunks(patch), Bytes(patch.width), GlobalGap(patch), LocalGap(patch), 0};
    DataCopyPad(staged_, x_[patch.offset], rows, DataCopyPadExtParams<T>{});
    Await<HardEvent::MTE2_V>();
    if constexpr (!std::is_same_v<T, Sum>) {
      Cast(values_, staged_, RoundMode::CAST_NONE, patch.rows * patch.pitch);
    }
  }

  __aicore__ inline void Store(const Patch& patch) {
    if constexpr (!std::is_same_v<T, Sum>) {
      Cast(staged_, values_, RoundMode::CAST_RINT, patch.rows * patch.pitch);
    }
    Await<HardEvent::V_MTE3>();
    const DataCopyExtParams rows{Chunks(patch), Bytes(patch.width), LocalGap(patch), GlobalGap(patch), 0};
    DataCopyPad(out_[patch.offset], staged_, rows);
    Await<HardEvent::MTE3_MTE2>();
  }

  __aicore__ static inline uint16_t Chunks(const Patch& patch) { return static_cast<uint16_t>(patch.rows); }
  __aicore__ static inline uint32_t Bytes(int64_t elements) { return static_cast<uint32_t>(elements * sizeof(T)); }
  __aicore__ static inline uint32_t GlobalGap(const Patch& patch) { return Bytes(patch.stride - patch.width); }
  __aicore__ static inline uint32_t LocalGap(const Patch& patch) { return Bytes(patch.pitch - patch.width) / 32; }

  GlobalTensor<T> x_, out_;
  LocalTensor<T> staged_;
  LocalTensor<Sum> values_, turned_, carry_;
  LocalTensor<int32_t> offsets_;
};

template <typename T, typename Sum>
__aicore__ inline void Scan(GM_ADDR x, GM_ADDR out, int64_t outer, int64_t length, int64_t inner) {
  TPipe pipe;
  Scanner<T, Sum> scanner(pipe, x, out);
  if (inner == 1) {
    scanner.AlongRows(outer, length);
  } else {
    scanner.DownColumns(outer, length, inner);
  }
}

extern "C" __global__ __aicore__ void cumsum(GM_ADDR x, GM_ADDR out, int64_t outer, int64_t length, int64_t inner,
                                             int32_t dtype) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  if (dtype == 0) Scan<float, float>(x, out, outer, length, inner);
  if (dtype == 1) Scan<half, half>(x, out, outer, length, inner);
  if (dtype == 2) Scan<bfloat16_t, float>(x, out, outer, length, inner);
}

extern "C" void cumsum_do(void* stream, uint8_t* x, uint8_t* out, int64_t outer, int64_t length, int64_t inner,
                          int32_t dtype) {
  const int64_t jobs = inner == 1 ? (outer + kSide - 1) / kSide : outer * ((inner + kWidestStrip - 1) / kWidestStrip);
  const auto blocks = static_cast<uint32_t>(jobs < kCores ? jobs : kCores);
  cumsum<<<blocks, nullptr, stream>>>(x, out, outer, length, inner, dtype);
}
