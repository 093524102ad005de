// Transposes within UB.
#pragma once

#include "ascendc/vector_state.hpp"

namespace AscendC {

constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = emulator::address_list_size;

enum class TransposeType : uint8_t {
  TRANSPOSE_TYPE_NONE,
  TRANSPOSE_ND2ND_B16,
  TRANSPOSE_NCHW2NHWC,
  TRANSPOSE_NHWC2NCHW
};

struct TransposeParamsExt {
  TransposeParamsExt() = default;
  TransposeParamsExt(uint16_t images, uint16_t channels, uint16_t height, uint16_t width, TransposeType type)
      : nSize(images), cSize(channels), hSize(height), wSize(width), transposeType(type) {}

  uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
  TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, emulator::Site site = emulator::Site::here()) {
  if (sizeof(T) != 2) emulator::raise_fault({"Transpose", site}, "of a 16 x 16 tile needs a 16-bit type");
  emulator::transpose({"Transpose", site}, dst.ref(), src.ref(), 1, {BLOCK_CUBE, BLOCK_CUBE});
}

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch,
               const TransposeParamsExt& params, emulator::Site site = emulator::Site::here()) {
  static_assert(sizeof(T) <= 4, "Transpose: A2 supports types of up to 32 bits");
  const emulator::Call call{"Transpose", site};
  if (params.transposeType == TransposeType::TRANSPOSE_TYPE_NONE) return;
  if (params.transposeType == TransposeType::TRANSPOSE_ND2ND_B16) return AscendC::Transpose(dst, src, site);
  const int64_t pixels = int64_t{params.hSize} * params.wSize;
  if (pixels * sizeof(T) % ONE_BLK_SIZE != 0) emulator::raise_fault(call, "needs H * W to be a multiple of 32 bytes");
  const bool channels_first = params.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC;
  emulator::use_scratch(call, &scratch.ref());
  emulator::transpose(call, dst.ref(), src.ref(), params.nSize,
                      channels_first ? emulator::Shape{params.cSize, pixels} : emulator::Shape{pixels, params.cSize});
}

struct TransDataTo5HDParams {
  TransDataTo5HDParams() = default;
  TransDataTo5HDParams(bool to_high_half, bool from_high_half, uint8_t repeats, uint16_t dst_stride,
                       uint16_t src_stride)
      : dstHighHalf(to_high_half),
        srcHighHalf(from_high_half),
        repeatTimes(repeats),
        dstRepStride(dst_stride),
        srcRepStride(src_stride) {}

  bool dstHighHalf = false;
  bool srcHighHalf = false;
  uint8_t repeatTimes = 1;
  uint16_t dstRepStride = 0;
  uint16_t srcRepStride = 0;
};

template <typename T>
void TransDataTo5HD(const uint64_t dst[], const uint64_t src[], const TransDataTo5HDParams& params,
                    emulator::Site site = emulator::Site::here()) {
  OPSMITH_REQUIRE(TransDataTo5HD, "half, float and integers of up to 32 bits", int8_t, uint8_t, int16_t, uint16_t, half,
                  int32_t, uint32_t, float);
  emulator::transpose_blocks({"TransDataTo5HD", site}, emulator::dtype_of<T>(),
                             {dst, params.dstRepStride, params.dstHighHalf},
                             {src, params.srcRepStride, params.srcHighHalf}, params.repeatTimes);
}

template <typename T>
void TransDataTo5HD(const LocalTensor<T> (&dst)[NCHW_CONV_ADDR_LIST_SIZE],
                    const LocalTensor<T> (&src)[NCHW_CONV_ADDR_LIST_SIZE], const TransDataTo5HDParams& params,
                    emulator::Site site = emulator::Site::here()) {
  uint64_t to[NCHW_CONV_ADDR_LIST_SIZE];
  uint64_t from[NCHW_CONV_ADDR_LIST_SIZE];
  for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
    to[i] = reinterpret_cast<uintptr_t>(dst[i].ref().buffer) + dst[i].ref().offset;
    from[i] = reinterpret_cast<uintptr_t>(src[i].ref().buffer) + src[i].ref().offset;
  }
  AscendC::TransDataTo5HD<T>(to, from, params, site);
}

template <typename T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                    const TransDataTo5HDParams& params, emulator::Site site = emulator::Site::here()) {
  uint64_t to[NCHW_CONV_ADDR_LIST_SIZE];
  uint64_t from[NCHW_CONV_ADDR_LIST_SIZE];
  for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
    to[i] = dst.GetValue(i, site);
    from[i] = src.GetValue(i, site);
  }
  AscendC::TransDataTo5HD<T>(to, from, params, site);
}

}  // namespace AscendC
