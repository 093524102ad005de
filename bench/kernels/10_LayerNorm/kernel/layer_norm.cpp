// LayerNorm over rows of any length, synchronised with flags. A row that fits one tile is read once, a longer one
// thrice.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t kTile = 8192;
constexpr int64_t kCores = 40;
constexpr float kEpsilon = 1e-5f;

template <HardEvent kEvent>
__aicore__ inline void Await() {
  SetFlag<kEvent>(EVENT_ID0);
  WaitFlag<kEvent>(EVENT_ID0);
}

template <typename T>
__aicore__ inline LocalTensor<T> Allocate(TPipe& pipe, int32_t count) {
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, count * sizeof(T));
  return buffer.Get<T>();
}

template <typename T>
class RowNormaliser {
 public:
  __aicore__ inline RowNormaliser(TPipe& pipe, GM_ADDR weight, GM_ADDR bias, int64_t columns)
      : weight_(weight), bias_(bias), columns_(columns), fits_(columns <= kTile) {
    staged_ = Allocate<T>(pipe, kTile);
    values_ = Allocate<float>(pipe, kTile);
    work_ = Allocate<float>(pipe, kTile);
    weights_ = Allocate<float>(pipe, kTile);
    shifts_ = Allocate<float>(pipe, kTile);
    sum_ = Allocate<float>(pipe, 8);
    if (fits_) LoadAffine(0);
  }

  __aicore__ inline void Normalise(GM_ADDR x, GM_ADDR out, int64_t offset) {
    float total = 0.0f;
    for (int64_t start = 0; start < columns_; start += kTile) {
      Load(values_, x, offset + start, Length(start));
      total += Total(values_, Length(start));
    }
    const float mean = total / static_cast<float>(columns_);
    float squares = 0.0f;
    for (int64_t start = 0; start < columns_; start += kTile) {
      const int32_t length = Length(start);
      if (!fits_) Load(values_, x, offset + start, length);
      Adds(values_, values_, -mean, length);
      Mul(work_, values_, values_, length);
      squares += Total(work_, length);
    }
    const float scale = 1.0f / sqrt(squares / static_cast<float>(columns_) + kEpsilon);
    for (int64_t start = 0; start < columns_; start += kTile) {
      const int32_t length = Length(start);
      if (!fits_) {
        LoadAffine(start);
        Load(values_, x, offset + start, length);
        Adds(values_, values_, -mean, length);
      }
      Muls(values_, values_, scale, length);
      if (weight_ != nullptr) Mul(values_, values_, weights_, length);
      if (bias_ != nullptr) Add(values_, values_, shifts_, length);
      Store(out, offset + start, length);
    }
  }

 private:
  __aicore__ inline int32_t Length(int64_t start) const {
    return static_cast<int32_t>(columns_ - start < kTile ? columns_ - start : kTile);
  }

  __aicore__ inline float Total(const LocalTensor<float>& terms, int32_t count) {
    ReduceSum(sum_, terms, work_, count);
    return sum_.GetValue(0);
  }

  __aicore__ inline void LoadAffine(int64_t start) {
    if (weight_ != nullptr) Load(weights_, weight_, start, Length(start));
    if (bias_ != nullptr) Load(shifts_, bias_, start, Length(start));
  }

  __aicore__ inline void Load(const LocalTensor<float>& to, GM_ADDR from, int64_t offset, int32_t count) {
    DataCopyPad(staged_, At(from, offset), Exactly(count), DataCopyPadExtParams<T>{});
    Await<HardEvent::MTE2_V>();
    if constexpr (std::is_same_v<T, float>) {
      Muls(to, staged_, 1.0f, count);
    } else {
      Cast(to, staged_, RoundMode::CAST_NONE, count);
    }
    Await<HardEvent::V_MTE2>();
  }

  __aicore__ inline void Store(GM_ADDR to, int64_t offset, int32_t count) {
    if constexpr (std::is_same_v<T, float>) {
      Muls(staged_, values_, 1.0f, count);
    } else {
      Cast(staged_, values_, RoundMode::CAST_RINT, count);
    }
    Await<HardEvent::V_MTE3>();
    DataCopyPad(At(to, offset), staged_, Exactly(count));
    Await<HardEvent::MTE3_MTE2>();
  }

  __aicore__ static inline GlobalTensor<T> At(GM_ADDR start, int64_t offset) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(start) + offset);
    return tensor;
  }

  __aicore__ static inline DataCopyExtParams Exactly(int32_t count) {
    return {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
  }

  GM_ADDR weight_;
  GM_ADDR bias_;
  int64_t columns_;
  bool fits_;
  LocalTensor<T> staged_;
  LocalTensor<float> values_, work_, weights_, shifts_, sum_;
};

template <typename T>
__aicore__ inline void NormaliseRows(GM_ADDR x, GM_ADDR weight, GM_ADDR bias, GM_ADDR out, int64_t rows,
                                     int64_t columns) {
  TPipe pipe;
  RowNormaliser<T> normaliser(pipe, weight, bias, columns);
  for (int64_t row = GetBlockIdx(); row < rows; row += GetBlockNum()) {
    normaliser.Normalise(x, out, row * columns);
  }
}

extern "C" __global__ __aicore__ void layer_norm(GM_ADDR x, GM_ADDR weight, GM_ADDR bias, GM_ADDR out, int64_t rows,
                                                 int64_t columns, int32_t dtype) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  if (dtype == 0) NormaliseRows<float>(x, weight, bias, out, rows, columns);
  if (dtype == 1) NormaliseRows<half>(x, weight, bias, out, rows, columns);
  if (dtype == 2) NormaliseRows<bfloat16_t>(x, weight, bias, out, rows, columns);
}

extern "C" void layer_norm_do(void* stream, uint8_t* x, uint8_t* weight, uint8_t* bias, uint8_t* out, int64_t rows,
                              int64_t columns, int32_t dtype) {
  const auto blocks = static_cast<uint32_t>(rows < kCores ? rows : kCores);
  layer_norm<<<blocks, nullptr, stream>>>(x, weight, bias, out, rows, columns, dtype);
}
