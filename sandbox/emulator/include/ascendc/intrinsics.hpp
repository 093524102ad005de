// The layer beneath AscendC: the device compiler's intrinsics, and the library's calls that take plain pointers.
// A pointer into UB has no buffer, so its bound is the end of UB.
#pragma once

#include "ascendc/cores.hpp"
#include "ascendc/sync.hpp"
#include "ascendc/vector_state.hpp"

namespace opsmith::emulator {

template <typename T>
constexpr DType pointee_type = dtype_of<std::conditional_t<std::is_void_v<T>, uint8_t, std::remove_cv_t<T>>>();

template <typename T>
LocalRef in_ub(const Call& call, T* pointer, DType type = pointee_type<T>) {
  return locate_local(call, Memory::ub, reinterpret_cast<uintptr_t>(pointer), type);
}

template <typename T>
GlobalRef in_gm(__gm__ T* pointer, DType type = pointee_type<T>) {
  return locate_global(reinterpret_cast<uintptr_t>(pointer), type);
}

// Intrinsics always work under the mask register.
inline Extent under_mask(int64_t repeats) {
  return Extent::of_repeats(false, 0, repeats);
}

template <int64_t (*read)()>
struct BuiltInVariable {
  operator int64_t() const { return read(); }
};

namespace intrinsics {

inline int64_t get_subblockid() {
  return core_identity().sub_block_index;
}

inline int64_t get_subblockdim() {
  return core_identity().sub_block_count;
}

// Unlike GetBlockIdx, the same for a cube core and its vector cores.
inline int64_t get_block_idx() {
  return core_identity().block_index / get_subblockdim();
}

inline int64_t get_block_num() {
  return core_identity().block_count;
}

inline constexpr BuiltInVariable<get_block_idx> block_idx;
inline constexpr BuiltInVariable<get_block_num> block_num;

constexpr uint64_t get_imm(uint64_t address) {
  return address;
}

inline void set_mask_norm() {
  AscendC::SetMaskNorm();
}

inline void set_mask_count() {
  AscendC::SetMaskCount();
}

inline void set_vector_mask(uint64_t high, uint64_t low) {
  AscendC::SetVectorMask<uint8_t>(high, low);
}

inline void set_mov_pad_val(uint64_t bits) {
  AscendC::SetPadValue(bits);
}

inline void set_atomic_none() {
  AscendC::SetAtomicNone();
}

inline void set_ffts_base_addr(uint64_t address) {
  AscendC::SetSyncBaseAddr(address);
}

// The message holds the mode from bit 4, and the flag from bit 8.
inline void ffts_cross_core_sync(pipe_t pipe, uint64_t message, Site site = Site::here()) {
  const Call call{"ffts_cross_core_sync", site};
  const auto mode = static_cast<int>(message >> 4 & 3);
  if (mode == 3) raise_fault(call, "got mode 3; A2 has modes 0, 1 and 2");
  set_cross_core_flag(call, mode, Pipe(pipe), static_cast<int>(message >> 8 & 15));
}

inline void wait_flag_dev(int32_t id, Site site = Site::here()) {
  wait_cross_core_flag({"wait_flag_dev", site}, id);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and qualifiers
#define OPSMITH_BLOCK_COPY(name, to_space, from_space, to, from)                                      \
  template <typename To, typename From>                                                               \
  void name(to_space To* dst, from_space From* src, uint8_t /*sid*/, uint16_t count, uint16_t blocks, \
            uint16_t src_gap, uint16_t dst_gap, Site site = Site::here()) {                           \
    const Call call{#name, site};                                                                     \
    copy_blocks(call, to, from, {count, blocks, src_gap, dst_gap});                                   \
  }

#define OPSMITH_BYTE_COPIES(bits)                                                                                \
  template <typename To, typename From>                                                                          \
  void copy_gm_to_ubuf_align_b##bits(To* dst, __gm__ From* src, uint8_t /*sid*/, uint16_t count, uint32_t bytes, \
                                     uint8_t left, uint8_t right, uint32_t src_gap, uint32_t dst_gap,            \
                                     Site site = Site::here()) {                                                 \
    const Call call{"copy_gm_to_ubuf_align_b" #bits, site};                                                      \
    copy_padded(call, in_ub(call, dst, DType::uint##bits), in_gm(src, DType::uint##bits),                        \
                {count, bytes, src_gap, dst_gap}, {false, left, right, {}});                                     \
  }                                                                                                              \
  template <typename To, typename From>                                                                          \
  void copy_ubuf_to_gm_align_b##bits(__gm__ To* dst, From* src, uint8_t /*sid*/, uint16_t count, uint32_t bytes, \
                                     uint8_t /*left*/, uint8_t /*right*/, uint32_t src_gap, uint32_t dst_gap,    \
                                     Site site = Site::here()) {                                                 \
    const Call call{"copy_ubuf_to_gm_align_b" #bits, site};                                                      \
    copy_unpadded(call, in_gm(dst, DType::uint##bits), in_ub(call, src, DType::uint##bits),                      \
                  {count, bytes, src_gap, dst_gap});                                                             \
  }

// Strides are in blocks: of each operand's blocks, and then of its repeats.
#define OPSMITH_STRIDES                                                                              \
  uint8_t repeats, uint16_t dst_block, uint16_t src_block, uint16_t dst_repeat, uint16_t src_repeat, \
      Site site = Site::here()
#define OPSMITH_OPERANDS                       \
  {in_ub(call, dst), dst_block, dst_repeat}, { \
    in_ub(call, src), src_block, src_repeat    \
  }

#define OPSMITH_UNARY(name, op, REQUIRE_TYPES)                      \
  template <typename T>                                             \
  void name(T* dst, T* src, OPSMITH_STRIDES) {                      \
    REQUIRE_TYPES(name);                                            \
    const Call call{#name, site};                                   \
    map_unary(call, Op::op, OPSMITH_OPERANDS, under_mask(repeats)); \
  }

#define OPSMITH_SCALAR(name, op, REQUIRE_TYPES)                                          \
  template <typename T>                                                                  \
  void name(T* dst, T* src, std::common_type_t<T> scalar, OPSMITH_STRIDES) {             \
    REQUIRE_TYPES(name);                                                                 \
    const Call call{#name, site};                                                        \
    map_scalar(call, Op::op, OPSMITH_OPERANDS, Scalar::of(scalar), under_mask(repeats)); \
  }

#define OPSMITH_BINARY(name, op, REQUIRE_TYPES)                                                                     \
  template <typename T>                                                                                             \
  void name(T* dst, T* src, T* second, uint8_t repeats, uint8_t dst_block, uint8_t src_block, uint8_t second_block, \
            uint8_t dst_repeat, uint8_t src_repeat, uint8_t second_repeat, Site site = Site::here()) {              \
    REQUIRE_TYPES(name);                                                                                            \
    const Call call{#name, site};                                                                                   \
    map_binary(call, Op::op, OPSMITH_OPERANDS, {in_ub(call, second), second_block, second_repeat},                  \
               under_mask(repeats));                                                                                \
  }

#define OPSMITH_CONVERSION(name, From, To, mode)                        \
  inline void name(To* dst, From* src, OPSMITH_STRIDES) {               \
    const Call call{#name, site};                                       \
    cast(call, OPSMITH_OPERANDS, RoundMode::mode, under_mask(repeats)); \
  }
#define OPSMITH_ROUNDINGS(name, From, To)           \
  OPSMITH_CONVERSION(name##r, From, To, CAST_RINT)  \
  OPSMITH_CONVERSION(name##f, From, To, CAST_FLOOR) \
  OPSMITH_CONVERSION(name##c, From, To, CAST_CEIL)  \
  OPSMITH_CONVERSION(name##a, From, To, CAST_ROUND) \
  OPSMITH_CONVERSION(name##z, From, To, CAST_TRUNC)
// NOLINTEND(bugprone-macro-parentheses)

OPSMITH_BLOCK_COPY(copy_gm_to_ubuf, __ubuf__, __gm__, in_ub(call, dst), in_gm(src))
OPSMITH_BLOCK_COPY(copy_ubuf_to_gm, __gm__, __ubuf__, in_gm(dst), in_ub(call, src))
OPSMITH_BLOCK_COPY(copy_ubuf_to_ubuf, __ubuf__, __ubuf__, in_ub(call, dst, DType::uint8),
                   in_ub(call, src, DType::uint8))
OPSMITH_BYTE_COPIES(8)
OPSMITH_BYTE_COPIES(16)
OPSMITH_BYTE_COPIES(32)

OPSMITH_UNARY(vabs, abs, OPSMITH_FLOATS)
OPSMITH_UNARY(vexp, exp, OPSMITH_FLOATS)
OPSMITH_UNARY(vln, ln, OPSMITH_FLOATS)
OPSMITH_UNARY(vsqrt, sqrt, OPSMITH_FLOATS)
OPSMITH_UNARY(vrsqrt, rsqrt, OPSMITH_FLOATS)
OPSMITH_UNARY(vrec, reciprocal, OPSMITH_FLOATS)
OPSMITH_UNARY(vrelu, relu, OPSMITH_FLOATS_INT32)
OPSMITH_UNARY(vcopy, copy, OPSMITH_WORDS)

OPSMITH_SCALAR(vadds, add, OPSMITH_NUMBERS)
OPSMITH_SCALAR(vmuls, mul, OPSMITH_NUMBERS)
OPSMITH_SCALAR(vmaxs, max, OPSMITH_NUMBERS)
OPSMITH_SCALAR(vmins, min, OPSMITH_NUMBERS)
OPSMITH_SCALAR(vlrelu, leaky_relu, OPSMITH_FLOATS)

OPSMITH_BINARY(vadd, add, OPSMITH_NUMBERS)
OPSMITH_BINARY(vsub, sub, OPSMITH_NUMBERS)
OPSMITH_BINARY(vmul, mul, OPSMITH_NUMBERS)
OPSMITH_BINARY(vdiv, div, OPSMITH_FLOATS)
OPSMITH_BINARY(vmax, max, OPSMITH_NUMBERS)
OPSMITH_BINARY(vmin, min, OPSMITH_NUMBERS)

OPSMITH_CONVERSION(vconv_f162f32, half, float, CAST_NONE)
OPSMITH_CONVERSION(vconv_bf162f32, bfloat16_t, float, CAST_NONE)
OPSMITH_CONVERSION(vconv_f322f16, float, half, CAST_NONE)
OPSMITH_CONVERSION(vconv_s322f32, int32_t, float, CAST_NONE)
OPSMITH_CONVERSION(vconv_s82f16, int8_t, half, CAST_NONE)
OPSMITH_CONVERSION(vconv_f162s8, half, int8_t, CAST_NONE)
OPSMITH_ROUNDINGS(vconv_f322f16, float, half)
OPSMITH_ROUNDINGS(vconv_f322bf16, float, bfloat16_t)
OPSMITH_ROUNDINGS(vconv_f322s32, float, int32_t)
OPSMITH_ROUNDINGS(vconv_f162s8, half, int8_t)

template <typename T>
void vector_dup(T* dst, std::common_type_t<T> value, uint8_t repeats, uint16_t dst_block, uint16_t /*unused*/,
                uint16_t dst_repeat, uint16_t /*unused*/, Site site = Site::here()) {
  OPSMITH_WORDS(vector_dup);
  const Call call{"vector_dup", site};
  duplicate(call, {in_ub(call, dst), dst_block, dst_repeat}, Scalar::of(value), under_mask(repeats));
}

#undef OPSMITH_BLOCK_COPY
#undef OPSMITH_BYTE_COPIES
#undef OPSMITH_STRIDES
#undef OPSMITH_OPERANDS
#undef OPSMITH_UNARY
#undef OPSMITH_SCALAR
#undef OPSMITH_BINARY
#undef OPSMITH_CONVERSION
#undef OPSMITH_ROUNDINGS

}  // namespace intrinsics
}  // namespace opsmith::emulator

using namespace opsmith::emulator::intrinsics;

namespace AscendC {

template <typename T>
void DataCopyGM2UBImpl(T* dst, __gm__ T* src, const DataCopyParams& params,
                       emulator::Site site = emulator::Site::here()) {
  const emulator::Call call{"DataCopyGM2UBImpl", site};
  emulator::copy_blocks(call, emulator::in_ub(call, dst), emulator::in_gm(src), params.chunks());
}

template <typename T>
void DataCopyUB2GMImpl(__gm__ T* dst, T* src, const DataCopyParams& params,
                       emulator::Site site = emulator::Site::here()) {
  const emulator::Call call{"DataCopyUB2GMImpl", site};
  emulator::copy_blocks(call, emulator::in_gm(dst), emulator::in_ub(call, src), params.chunks());
}

template <typename T>
void DataCopyUB2UBImpl(T* dst, T* src, const DataCopyParams& params, emulator::Site site = emulator::Site::here()) {
  const emulator::Call call{"DataCopyUB2UBImpl", site};
  emulator::copy_blocks(call, emulator::in_ub(call, dst), emulator::in_ub(call, src), params.chunks());
}

template <typename T>
void DuplicateImpl(T* dst, const T& value, int32_t count, emulator::Site site = emulator::Site::here()) {
  OPSMITH_WORDS(DuplicateImpl);
  const emulator::Call call{"DuplicateImpl", site};
  emulator::duplicate(call, {emulator::in_ub(call, dst)}, emulator::Scalar::of(value),
                      emulator::Extent::of_count(count));
}

template <typename T, bool isSetMask = true>
void DuplicateImpl(T* dst, const T& value, emulator::Mask mask, uint8_t repeats, uint16_t block_stride,
                   uint8_t repeat_stride, emulator::Site site = emulator::Site::here()) {
  OPSMITH_WORDS(DuplicateImpl);
  const emulator::Call call{"DuplicateImpl", site};
  emulator::duplicate(call, {emulator::in_ub(call, dst), block_stride, repeat_stride}, emulator::Scalar::of(value),
                      emulator::Extent::of_repeats(isSetMask, mask, repeats));
}

#define OPSMITH_PADDED_COPIES(Params, Padding)                                                                     \
  template <typename T>                                                                                            \
  void DataCopyPadGm2UBImpl(T* dst, __gm__ T* src, const Params& params, const Padding& pad,                       \
                            emulator::Site site = emulator::Site::here()) {                                        \
    const emulator::Call call{"DataCopyPadGm2UBImpl", site};                                                       \
    emulator::copy_padded(call, emulator::in_ub(call, dst), emulator::in_gm(src), params.chunks(), pad.padding()); \
  }                                                                                                                \
  template <typename T>                                                                                            \
  void DataCopyPadUB2GMImpl(__gm__ T* dst, T* src, const Params& params,                                           \
                            emulator::Site site = emulator::Site::here()) {                                        \
    const emulator::Call call{"DataCopyPadUB2GMImpl", site};                                                       \
    emulator::copy_unpadded(call, emulator::in_gm(dst), emulator::in_ub(call, src), params.chunks());              \
  }

OPSMITH_PADDED_COPIES(DataCopyParams, DataCopyPadParams)
OPSMITH_PADDED_COPIES(DataCopyExtParams, DataCopyPadExtParams<T>)
#undef OPSMITH_PADDED_COPIES

}  // namespace AscendC
