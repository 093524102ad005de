// Runtime calls of the vector unit. Cube cores skip them all, as on the chip.
#pragma once

#include "opsmith/operands.hpp"

namespace opsmith::emulator {

// A mask argument: a number of leading lanes, or two words of lane bits.
struct Mask {
  template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, uint64_t>>>
  Mask(T lanes) : low(static_cast<uint64_t>(lanes)) {}
  Mask(const uint64_t* words) : is_bitwise(true), low(words[0]), high(words[1]) {}

  bool is_bitwise = false;
  uint64_t low = 0;
  uint64_t high = 0;
};

// Which elements a call works on.
struct Extent {
  enum class Form : uint8_t { count, given_mask, stored_mask };

  static Extent of_count(int32_t count) { return {Form::count, count, 0}; }
  static Extent of_repeats(bool sets_mask, Mask mask, int64_t repeats) {
    return {sets_mask ? Form::given_mask : Form::stored_mask, repeats, mask};
  }

  Form form;
  int64_t amount;  // elements or repeats
  Mask mask;
};

// Strides are in blocks, and mean nothing in the count form.
struct Strided {
  LocalRef tensor;
  int64_t block_stride = 1;
  int64_t repeat_stride = 8;
};

void set_mask_counts_elements(bool counts);
void set_vector_mask(Mask mask);
void reset_vector_mask();

enum class Op : uint8_t {
  // dst = f(a)
  abs,
  relu,
  exp,
  ln,
  log2,
  log10,
  sqrt,
  rsqrt,
  reciprocal,
  tanh,
  sigmoid,
  erf,
  sin,
  cos,
  gelu,
  faster_gelu,
  faster_gelu_v2,
  silu,
  sign,
  floor,
  ceil,
  round,
  trunc,
  bit_not,
  copy,
  // dst = f(a, b), where b is a tensor or a scalar
  add,
  sub,
  mul,
  div,
  max,
  min,
  add_relu,
  sub_relu,
  leaky_relu,
  swish,
  power,
  bit_and,
  bit_or,
  shift_left,
  shift_right,
  // dst = f(dst, a, b)
  add_product,
  scale_and_add,
  scale_and_add_relu,
};

void map_unary(const Call& call, Op op, const Strided& dst, const Strided& src, const Extent& extent);
void map_binary(const Call& call, Op op, const Strided& dst, const Strided& src0, const Strided& src1,
                const Extent& extent);
void map_scalar(const Call& call, Op op, const Strided& dst, const Strided& src, Scalar scalar, const Extent& extent);
void note_if_overlapping(const Call& call, const LocalRef& dst, const LocalRef& src, int64_t count);

void duplicate(const Call& call, const Strided& dst, Scalar value, const Extent& extent);
void fill_sequence(const Call& call, const LocalRef& dst, double first, double step, int32_t count);

enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD };

// The modes that A2 has for a conversion, one bit each. Zero if it lacks the conversion.
constexpr unsigned cast_modes(DType from, DType to) {
  constexpr unsigned none = 0x01;
  constexpr unsigned directed = 0x3e;
  constexpr unsigned odd = 0x40;
  switch (from) {
    case DType::float32:
      if (to == DType::half) return none | directed | odd;
      if (to == DType::bfloat16 || to == DType::float32) return directed;
      return to == DType::int16 || to == DType::int32 || to == DType::int64 ? directed : 0;
    case DType::half:
      if (to == DType::float32) return none;
      if (to == DType::int8 || to == DType::uint8) return none | directed;
      return to == DType::int16 || to == DType::int32 ? directed : 0;
    case DType::bfloat16:
      if (to == DType::float32) return none;
      return to == DType::int32 ? directed : 0;
    case DType::int8:
    case DType::uint8:
      return to == DType::half ? none : 0;
    case DType::int16:
      if (to == DType::half) return none | directed;
      return to == DType::float32 ? none : 0;
    case DType::int32:
      if (to == DType::half) return none | directed | odd;
      if (to == DType::float32) return none | directed;
      return to == DType::int16 || to == DType::int64 ? none : 0;
    case DType::int64:
      if (to == DType::int32) return none;
      return to == DType::float32 ? directed : 0;
    default:
      return 0;
  }
}

void cast(const Call& call, const Strided& dst, const Strided& src, RoundMode mode, const Extent& extent);
void set_dequantise_scale(float scale);

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

// Where `src1` is null, `scalar` stands for it.
void compare(const Call& call, const LocalRef& bits, const Strided& src0, const Strided* src1, Scalar scalar,
             CMPMODE mode, const Extent& extent);
void select(const Call& call, const Strided& dst, const LocalRef& bits, const Strided& src0, const Strided* src1,
            Scalar scalar, SELMODE mode, const Extent& extent);

enum class Reduction : uint8_t { sum, max, min };
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

struct Shape {
  int64_t rows;
  int64_t columns;
};

void reduce_all(const Call& call, Reduction reduction, const LocalRef& dst, const Strided& src, const LocalRef& work,
                const Extent& extent, bool with_index);
void reduce_repeats(const Call& call, Reduction reduction, const LocalRef& dst, int64_t dst_stride, const Strided& src,
                    const Extent& extent, ReduceOrder order);
void reduce_blocks(const Call& call, Reduction reduction, const LocalRef& dst, int64_t dst_stride, const Strided& src,
                   const Extent& extent);
void reduce_axis(const Call& call, Reduction reduction, const LocalRef& dst, const LocalRef& src, Shape shape, int axis,
                 bool rows_are_padded);

// `sums` and `maxima` may be null. Rows are `padded.columns` apart, and only `valid` is computed.
void softmax(const Call& call, const LocalRef& dst, const LocalRef* sums, const LocalRef* maxima, const LocalRef& src,
             Shape padded, Shape valid);

void broadcast(const Call& call, const LocalRef& dst, const LocalRef& src, Shape to, Shape from, int axis);
void broadcast_to_blocks(const Call& call, const Strided& dst, const LocalRef& src, int64_t repeats);
void gather(const Call& call, const LocalRef& dst, const LocalRef& src, const LocalRef& offsets, int64_t base,
            int32_t count);

}  // namespace opsmith::emulator
