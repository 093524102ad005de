// Moves tiles of any length between global memory and float32, which is what the arithmetic is done in:
// the vector unit has none for bfloat16, and half would lose precision.
#pragma once

#include "kernel_operator.h"

template <typename T>
class TileMover {
 public:
  __aicore__ inline TileMover(AscendC::TPipe& pipe, int32_t longest) {
    pipe.InitBuffer(in_, 1, longest * sizeof(T));
    pipe.InitBuffer(out_, 1, longest * sizeof(T));
  }

  __aicore__ inline void Load(const AscendC::LocalTensor<float>& to, GM_ADDR from, int64_t offset, int32_t count) {
    AscendC::LocalTensor<T> tile = in_.template AllocTensor<T>();
    AscendC::DataCopyPad(tile, At(from, offset), Exactly(count), AscendC::DataCopyPadExtParams<T>{false, 0, 0, T()});
    in_.EnQue(tile);
    tile = in_.template DeQue<T>();
    Convert(to, tile, AscendC::RoundMode::CAST_NONE, count);
    in_.FreeTensor(tile);
  }

  __aicore__ inline void Store(GM_ADDR to, int64_t offset, const AscendC::LocalTensor<float>& from, int32_t count) {
    AscendC::LocalTensor<T> tile = out_.template AllocTensor<T>();
    Convert(tile, from, AscendC::RoundMode::CAST_RINT, count);
    out_.EnQue(tile);
    tile = out_.template DeQue<T>();
    AscendC::DataCopyPad(At(to, offset), tile, Exactly(count));
    out_.FreeTensor(tile);
  }

 private:
  __aicore__ static inline AscendC::GlobalTensor<T> At(GM_ADDR start, int64_t offset) {
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(start) + offset);
    return tensor;
  }

  // DataCopy would round the length down to 32 bytes; DataCopyPad counts bytes.
  __aicore__ static inline AscendC::DataCopyExtParams Exactly(int32_t count) {
    return {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
  }

  template <typename To, typename From>
  __aicore__ static inline void Convert(const AscendC::LocalTensor<To>& to, const AscendC::LocalTensor<From>& from,
                                        AscendC::RoundMode mode, int32_t count) {
    if constexpr (sizeof(To) == sizeof(From)) {
      AscendC::Muls(to, from, 1.0f, count);  // A Cast from float to float would round to whole numbers.
    } else {
      AscendC::Cast(to, from, mode, count);
    }
  }

  AscendC::TQue<AscendC::TPosition::VECIN, 1> in_;
  AscendC::TQue<AscendC::TPosition::VECOUT, 1> out_;
};

__aicore__ inline AscendC::LocalTensor<float> Scratch(AscendC::TPipe& pipe, int32_t count) {
  AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, count * sizeof(float));
  return buffer.Get<float>();
}
