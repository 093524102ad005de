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
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  asinh,
  acosh,
  atanh,
  erfc,
  lgamma,
  frac,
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
  power_of_second,
  fmod,
  geglu,
  reglu,
  swiglu,  // has both a tensor b and a scalar
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  // dst = f(dst, a, b)
  add_product,
  scale_and_add,
  scale_and_add_relu,
};

void map_unary(const Call& call, Op op, const Strided& dst, const Strided& src, const Extent& extent);
void map_binary(const Call& call, Op op, const Strided& dst, const Strided& src0, const Strided& src1,
                const Extent& extent, Scalar scalar = {});
void map_scalar(const Call& call, Op op, const Strided& dst, const Strided& src, Scalar scalar, const Extent& extent);
void note_if_overlapping(const Call& call, const LocalRef& dst, const LocalRef& src, int64_t count);
// A high-level call works in `scratch` or, if that is null, in the UB that InitBuffer has left. It leaves garbage
// there.
void use_scratch(const Call& call, const LocalRef* scratch, int64_t bytes = block_bytes);
// `second` may be null. The chip's results are wrong where dst overlaps a source, unless `may_overlap`.
void map_high_level(const Call& call, Op op, const LocalRef& dst, const LocalRef& src, const LocalRef* second,
                    Scalar scalar, const LocalRef* scratch, uint32_t count, bool may_overlap);

// The registers in which calls leave results for the scalar unit.
struct VectorResults {
  Scalar sum;
  Scalar extreme;
  Scalar extreme_index;
  uint16_t merged[4] = {};
};

// Waits for the vector pipe, as the device compiler has it do.
const VectorResults& vector_results();

// For calls that the device compiler takes with any type, although the chip moves only 16- and 32-bit ones.
void require_words(const Call& call, DType type);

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
      if (to == DType::int8 || to == DType::uint8 || to == DType::int4) return none | directed;
      return to == DType::int16 || to == DType::int32 ? directed : 0;
    case DType::bfloat16:
      if (to == DType::float32) return none;
      return to == DType::int32 ? directed : 0;
    case DType::int4:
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
Scalar cast_scalar(float value, DType to, RoundMode mode);
void set_dequantise_scale(float scale);

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

// Where `src1` is null, `scalar` stands for it.
void compare(const Call& call, const LocalRef& bits, const Strided& src0, const Strided* src1, Scalar scalar,
             CMPMODE mode, const Extent& extent);
void select(const Call& call, const Strided& dst, const LocalRef& bits, const Strided& src0, const Strided* src1,
            Scalar scalar, SELMODE mode, const Extent& extent);

// The 128 bits that Compare can write and Select can read in place of a tensor.
void compare_into_register(const Call& call, const Strided& src0, const Strided& src1, CMPMODE mode);
void load_compare_register(const Call& call, const LocalRef& src);
void store_compare_register(const Call& call, const LocalRef& dst);
// The register holds the bits, the scalar, or the address of the bits, as the mode has it. `other` is the bits if
// the register holds the scalar, and else src1.
void select_by_register(const Call& call, const Strided& dst, const Strided& src0, const Strided& other, SELMODE mode,
                        int64_t repeats);

enum class Reduction : uint8_t { sum, max, min, mean, product };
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
void reduce_pairs(const Call& call, const LocalRef& dst, int64_t dst_stride, const Strided& src, const Extent& extent);
// Rows are `row_length` elements apart.
void reduce_axis(const Call& call, Reduction reduction, const LocalRef& dst, const LocalRef& src, Shape shape, int axis,
                 int64_t row_length);
// `last_row` may be null.
void accumulate(const Call& call, const LocalRef& dst, const LocalRef* last_row, const LocalRef& src, Shape shape,
                int axis);

// A statistic has one block for each row, filled with its value. Any may be null.
struct Softmax {
  enum class Kind : uint8_t { plain, logarithm, from_statistics, flash };

  Kind kind;
  Shape padded;
  Shape valid;
  const LocalRef* sums = nullptr;
  const LocalRef* maxima = nullptr;
  const LocalRef* earlier_sums = nullptr;
  const LocalRef* earlier_maxima = nullptr;
  const LocalRef* rescales = nullptr;
};

void softmax(const Call& call, const LocalRef& dst, const LocalRef& src, const Softmax& form);

void broadcast(const Call& call, const LocalRef& dst, const LocalRef& src, Shape to, Shape from, int axis);
void broadcast_to_blocks(const Call& call, const Strided& dst, const LocalRef& src, int64_t repeats);
void gather(const Call& call, const Strided& dst, const LocalRef& src, const LocalRef& offsets, int64_t base,
            const Extent& extent);
void gather_blocks(const Call& call, const Strided& dst, const LocalRef& src, const LocalRef& offsets, int64_t repeats);

// Which elements GatherMask keeps: by `bits`, whose repeats are `bits.repeat_stride` blocks apart, or else by `number`.
struct Pattern {
  const Strided* bits;
  int number;
};

// A repeat has `length` elements, or 256 bytes if that is negative. Returns how many were kept.
int64_t gather_by_pattern(const Call& call, const LocalRef& dst, const Strided& src, Pattern pattern, int64_t length,
                          int64_t repeats);

// Each of `matrices` goes from rows x columns to columns x rows.
void transpose(const Call& call, const LocalRef& dst, const LocalRef& src, int64_t matrices, Shape shape);

constexpr int address_list_size = 16;

struct BlockList {
  const uint64_t* addresses;
  int64_t repeat_stride;
  bool is_high_half;
};

void transpose_blocks(const Call& call, DType type, BlockList dst, BlockList src, int64_t repeats);

// A record is 8 bytes: a score, and its index in the upper four. Each group of `group` is sorted, largest first.
void sort_groups(const Call& call, const LocalRef& dst, const LocalRef& scores, const LocalRef& indices, int64_t count,
                 int64_t group);

struct MergeLists {
  LocalRef lists[4];
  const uint16_t* lengths;
  int valid_bits;
  bool stops_when_one_ends;
  int64_t repeats;
};

void merge_records(const Call& call, const LocalRef& dst, const MergeLists& sources);
void split_records(const Call& call, const LocalRef& scores, const LocalRef& indices, const LocalRef& records,
                   int64_t count);

}  // namespace opsmith::emulator
