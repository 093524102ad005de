// What all vector calls share: the mask register, repeat strides and the element types that A2 accepts.
#pragma once

#include "ascendc/copy.hpp"
#include "opsmith/vector_calls.hpp"

// Each asserts that `T` is in a family of types. Arithmetic on bfloat16_t is the commonest mistake.
#define OPSMITH_REQUIRE(Name, names, ...)                       \
  static_assert(::opsmith::emulator::is_one_of<T, __VA_ARGS__>, \
                #Name ": A2 supports only " names ". Cast other types (bfloat16_t to float) first.")
#define OPSMITH_FLOATS(Name) OPSMITH_REQUIRE(Name, "half and float", half, float)
#define OPSMITH_FLOATS_INT16(Name) OPSMITH_REQUIRE(Name, "half, float and int16_t", half, float, int16_t)
#define OPSMITH_FLOATS_INT32(Name) OPSMITH_REQUIRE(Name, "half, float and int32_t", half, float, int32_t)
#define OPSMITH_NUMBERS(Name) OPSMITH_REQUIRE(Name, "half, float, int16_t and int32_t", half, float, int16_t, int32_t)
#define OPSMITH_INTEGERS(Name) OPSMITH_REQUIRE(Name, "16- and 32-bit integers", int16_t, uint16_t, int32_t, uint32_t)
#define OPSMITH_WORDS(Name) \
  OPSMITH_REQUIRE(Name, "16- and 32-bit types", int16_t, uint16_t, int32_t, uint32_t, half, bfloat16_t, float)

namespace AscendC {

constexpr uint64_t MASK_PLACEHOLDER = 0;

enum class MaskMode : uint8_t { NORMAL, COUNTER };

struct UnaryRepeatParams {
  UnaryRepeatParams() = default;
  UnaryRepeatParams(uint16_t dst_block, uint16_t src_block, uint8_t dst_repeat, uint8_t src_repeat)
      : dstBlkStride(dst_block), srcBlkStride(src_block), dstRepStride(dst_repeat), srcRepStride(src_repeat) {}
  OPSMITH_UNEMULATED UnaryRepeatParams(uint16_t dst_block, uint16_t src_block, uint8_t dst_repeat, uint8_t src_repeat,
                                       bool half_block);
  emulator::Strided dst(const emulator::LocalRef& tensor) const { return {tensor, dstBlkStride, dstRepStride}; }
  emulator::Strided src(const emulator::LocalRef& tensor) const { return {tensor, srcBlkStride, srcRepStride}; }

  uint16_t dstBlkStride = 1;
  uint16_t srcBlkStride = 1;
  uint8_t dstRepStride = 8;
  uint8_t srcRepStride = 8;
};

struct BinaryRepeatParams {
  BinaryRepeatParams() = default;
  BinaryRepeatParams(uint8_t dst_block, uint8_t src0_block, uint8_t src1_block, uint8_t dst_repeat, uint8_t src0_repeat,
                     uint8_t src1_repeat)
      : dstBlkStride(dst_block),
        src0BlkStride(src0_block),
        src1BlkStride(src1_block),
        dstRepStride(dst_repeat),
        src0RepStride(src0_repeat),
        src1RepStride(src1_repeat) {}
  emulator::Strided dst(const emulator::LocalRef& tensor) const { return {tensor, dstBlkStride, dstRepStride}; }
  emulator::Strided src0(const emulator::LocalRef& tensor) const { return {tensor, src0BlkStride, src0RepStride}; }
  emulator::Strided src1(const emulator::LocalRef& tensor) const { return {tensor, src1BlkStride, src1RepStride}; }

  uint8_t dstBlkStride = 1;
  uint8_t src0BlkStride = 1;
  uint8_t src1BlkStride = 1;
  uint8_t dstRepStride = 8;
  uint8_t src0RepStride = 8;
  uint8_t src1RepStride = 8;
};

inline void SetMaskCount() {
  emulator::set_mask_counts_elements(true);
}

inline void SetMaskNorm() {
  emulator::set_mask_counts_elements(false);
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t length) {
  emulator::set_vector_mask(length);
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
  const uint64_t words[] = {low, high};
  emulator::set_vector_mask(words);
}

inline void ResetMask() {
  emulator::reset_vector_mask();
}

// The library's own way to the mask register.
struct AscendCUtils {
  template <typename T, bool isSetMask = true>
  static void SetMask(uint64_t high, uint64_t low) {
    if (isSetMask) SetVectorMask<T>(high, low);
  }

  template <typename T, bool isSetMask = true>
  static void SetMask(int32_t length) {
    if (isSetMask) SetVectorMask<T>(length);
  }

  static void ResetMask() { AscendC::ResetMask(); }
};

inline void InitSocState() {
  SetAtomicNone();
  SetMaskNorm();
  ResetMask();
}

}  // namespace AscendC
