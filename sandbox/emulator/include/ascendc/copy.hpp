// DataCopy, DataCopyPad and the atomic modes of copies to global memory.
#pragma once

#include "ascendc/tensors.hpp"
#include "opsmith/copy_calls.hpp"

namespace AscendC {

struct DataCopyParams {
  DataCopyParams() = default;
  DataCopyParams(uint16_t count, uint16_t length, uint16_t source_gap, uint16_t destination_gap)
      : blockCount(count), blockLen(length), srcStride(source_gap), dstStride(destination_gap) {}
  emulator::Chunks chunks() const { return {blockCount, blockLen, srcStride, dstStride}; }

  uint16_t blockCount = 1;
  uint16_t blockLen = 0;
  union {
    uint16_t srcStride = 0;
    uint16_t srcGap;
  };
  union {
    uint16_t dstStride = 0;
    uint16_t dstGap;
  };
};

struct DataCopyExtParams {
  DataCopyExtParams() = default;
  DataCopyExtParams(uint16_t count, uint32_t length, uint32_t source_gap, uint32_t destination_gap, uint32_t reserved)
      : blockCount(count), blockLen(length), srcStride(source_gap), dstStride(destination_gap), rsv(reserved) {}
  emulator::Chunks chunks() const { return {blockCount, blockLen, srcStride, dstStride}; }

  uint16_t blockCount = 1;
  uint32_t blockLen = 0;
  uint32_t srcStride = 0;
  uint32_t dstStride = 0;
  uint32_t rsv = 0;
};

template <typename T>
struct DataCopyPadExtParams {
  DataCopyPadExtParams() = default;
  DataCopyPadExtParams(bool pad, uint8_t left, uint8_t right, T value)
      : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value) {}
  emulator::Padding padding() const { return {isPad, leftPadding, rightPadding, emulator::Scalar::of(paddingValue)}; }

  bool isPad = false;
  uint8_t leftPadding = 0;
  uint8_t rightPadding = 0;
  T paddingValue = 0;
};

struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
  using DataCopyPadExtParams::DataCopyPadExtParams;
};

#define OPSMITH_DATA_COPY(Destination, Source)                                                            \
  template <typename T>                                                                                   \
  void DataCopy(const Destination<T>& dst, const Source<T>& src, const DataCopyParams& params,            \
                emulator::Site site = emulator::Site::here()) {                                           \
    emulator::copy_blocks({"DataCopy", site}, dst.ref(), src.ref(), params.chunks());                     \
  }                                                                                                       \
  template <typename T>                                                                                   \
  void DataCopy(const Destination<T>& dst, const Source<T>& src, uint32_t count,                          \
                emulator::Site site = emulator::Site::here()) {                                           \
    const emulator::Call call{"DataCopy", site};                                                          \
    emulator::copy_blocks(                                                                                \
        call, dst.ref(), src.ref(),                                                                       \
        emulator::whole_blocks(call, emulator::dtype_of<T>(), emulator::is_int4<T> ? count / 2 : count)); \
  }

OPSMITH_DATA_COPY(LocalTensor, GlobalTensor)
OPSMITH_DATA_COPY(GlobalTensor, LocalTensor)
OPSMITH_DATA_COPY(LocalTensor, LocalTensor)
#undef OPSMITH_DATA_COPY

// A bias of half goes to the bias table as float.
template <
    typename To, typename From,
    typename = std::enable_if_t<std::is_same_v<To, From> || (std::is_same_v<To, float> && std::is_same_v<From, half>)>>
void DataCopy(const LocalTensor<To>& dst, const LocalTensor<From>& src, const DataCopyParams& params,
              emulator::Site site = emulator::Site::here()) {
  emulator::copy_blocks({"DataCopy", site}, dst.ref(), src.ref(), params.chunks());
}

template <typename T, TPosition position = TPosition::MAX>
void SetPadValue(T value) {
  emulator::set_pad_value(emulator::Scalar::of(value));
}

template <typename T, template <typename> class Tensor>
void DumpTensor(const Tensor<T>& tensor, uint32_t label, uint32_t count, const ShapeInfo& /*shape*/ = {},
                emulator::Site site = emulator::Site::here()) {
  emulator::dump_tensor({"DumpTensor", site}, tensor.ref(), label, count);
}

template <typename T, template <typename> class Tensor>
void DumpAccChkPoint(const Tensor<T>& tensor, uint32_t label, uint32_t offset, uint32_t count,
                     emulator::Site site = emulator::Site::here()) {
  emulator::dump_tensor({"DumpAccChkPoint", site}, tensor[offset].ref(), label, count);
}

template <typename T, typename = T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                 const DataCopyPadExtParams<T>& pad, emulator::Site site = emulator::Site::here()) {
  emulator::copy_padded({"DataCopyPad", site}, dst.ref(), src.ref(), params.chunks(), pad.padding());
}

template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                 const DataCopyPadParams& pad, emulator::Site site = emulator::Site::here()) {
  emulator::copy_padded({"DataCopyPad", site}, dst.ref(), src.ref(), params.chunks(), pad.padding());
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params,
                 emulator::Site site = emulator::Site::here()) {
  emulator::copy_unpadded({"DataCopyPad", site}, dst.ref(), src.ref(), params.chunks());
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params,
                 emulator::Site site = emulator::Site::here()) {
  emulator::copy_unpadded({"DataCopyPad", site}, dst.ref(), src.ref(), params.chunks());
}

template <typename T>
void InitGlobalMemory(const GlobalTensor<T>& dst, uint64_t count, T value,
                      emulator::Site site = emulator::Site::here()) {
  emulator::fill_global({"InitGlobalMemory", site}, dst.ref(), static_cast<int64_t>(count),
                        emulator::Scalar::of(value));
}

template <typename T>
void Fill(const GlobalTensor<T>& dst, uint64_t count, T value, emulator::Site site = emulator::Site::here()) {
  emulator::fill_global({"Fill", site}, dst.ref(), static_cast<int64_t>(count), emulator::Scalar::of(value));
}

template <typename T>
void InitOutput(const GlobalTensor<T>& dst, uint32_t count, T value = 0, emulator::Site site = emulator::Site::here()) {
  emulator::fill_global({"InitOutput", site}, dst.ref(), count, emulator::Scalar::of(value));
}

// The device compiler takes any type, so a wrong one is a fault only where it runs.
#define OPSMITH_SET_ATOMIC(Name, operation)                                                              \
  template <typename T>                                                                                  \
  void Name(emulator::Site site = emulator::Site::here()) {                                              \
    if (!emulator::is_one_of<T, int8_t, int16_t, int32_t, half, bfloat16_t, float>) {                    \
      emulator::raise_fault({#Name, site},                                                               \
                            "supports only int8_t, int16_t, int32_t, half, bfloat16_t and float on A2"); \
    }                                                                                                    \
    emulator::set_atomic(emulator::Atomic::operation, emulator::dtype_of<T>());                          \
  }

OPSMITH_SET_ATOMIC(SetAtomicAdd, add)
OPSMITH_SET_ATOMIC(SetAtomicMax, max)
OPSMITH_SET_ATOMIC(SetAtomicMin, min)
#undef OPSMITH_SET_ATOMIC

inline void SetAtomicNone() {
  emulator::set_atomic(emulator::Atomic::none, emulator::DType::float32);
}

inline void DisableDmaAtomic() {
  SetAtomicNone();
}

}  // namespace AscendC
