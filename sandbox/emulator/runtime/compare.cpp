// Compare and Select. Element i is bit i % 8 of byte i / 8.
#include <cstring>
#include <functional>

#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/lanes.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/spans.hpp"
#include "sandbox/emulator/runtime/work.hpp"

namespace opsmith::emulator {
namespace {

constexpr int64_t select_scratch_bytes = 8 << 10;
constexpr int64_t scratch_address = spec_of(Memory::ub).capacity - select_scratch_bytes;

template <typename T, typename Predicate>
void pack_bits(uint8_t* bits, const T* a, const T* b, int64_t count, Predicate holds) {
  for (int64_t byte = 0; byte < count / 8; ++byte) {
    unsigned packed = 0;
    for (int bit = 0; bit < 8; ++bit) packed |= unsigned{holds(a[byte * 8 + bit], b[byte * 8 + bit])} << bit;
    bits[byte] = packed;
  }
}

// `count` is a multiple of 8, and at most one repeat.
void compare_span(uint8_t* bits, const uint8_t* a, const uint8_t* b, DType type, CMPMODE mode, int64_t count) {
  if (type == DType::int32) {
    return pack_bits(bits, reinterpret_cast<const int32_t*>(a), reinterpret_cast<const int32_t*>(b), count,
                     std::equal_to());
  }
  float x[max_lanes];
  float y[max_lanes];
  load_floats(x, a, type, count);
  load_floats(y, b, type, count);
  switch (mode) {
    case CMPMODE::LT:
      return pack_bits(bits, x, y, count, std::less());
    case CMPMODE::GT:
      return pack_bits(bits, x, y, count, std::greater());
    case CMPMODE::EQ:
      return pack_bits(bits, x, y, count, std::equal_to());
    case CMPMODE::LE:
      return pack_bits(bits, x, y, count, std::less_equal());
    case CMPMODE::GE:
      return pack_bits(bits, x, y, count, std::greater_equal());
    case CMPMODE::NE:
      return pack_bits(bits, x, y, count, std::not_equal_to());
  }
}

// A2 compares whole repeats only, whatever the count or mask.
Extent whole_repeats(const Call& call, const Extent& extent, DType type) {
  if (extent.form != Extent::Form::count) return Extent::of_repeats(true, repeat_bytes, extent.amount);
  const int64_t per_repeat = repeat_bytes / size_of(type);
  const int64_t tail = extent.amount > 0 ? extent.amount % per_repeat : 0;
  if (tail != 0) {
    note(call, "of ", extent.amount, " elements left the last ", tail,
         " uncompared; round the count up to a multiple of ", per_repeat);
  }
  return Extent::of_count(static_cast<int32_t>(extent.amount - tail));
}

template <typename T>
void select_span(uint8_t* dst, const uint8_t* bits, int64_t first_bit, const uint8_t* a, const uint8_t* b,
                 Scalar scalar, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const T if_set = reinterpret_cast<const T*>(a)[i];
    const T if_clear = b != nullptr ? reinterpret_cast<const T*>(b)[i] : scalar.as<T>();
    const auto bit = static_cast<uint64_t>(first_bit + i);
    const auto chosen = static_cast<T>(-(bits[bit / 8] >> bit % 8 & 1));
    reinterpret_cast<T*>(dst)[i] = (if_set & chosen) | (if_clear & ~chosen);
  }
}

void select_lanes(const Call& call, Lanes& lanes, const Strided& dst, const uint8_t* choices, bool reuses_bits,
                  const Strided& src0, const Strided* src1, Scalar scalar) {
  const Operand a = lanes.bind("src0", src0);
  const Operand b = src1 != nullptr ? lanes.bind("src1", *src1) : Operand{};
  const Operand out = lanes.bind("dst", dst, Use::write);
  charge(call, lanes.span() * work_of::element);
  const auto span = dst.tensor.type == DType::half ? select_span<uint16_t> : select_span<uint32_t>;
  for (int64_t repeat = 0; repeat < lanes.repeats(); ++repeat) {
    lanes.for_each_run_in(repeat, [&](Position at, int64_t count) {
      span(out.at(at), choices, (reuses_bits ? 0 : repeat * lanes.per_repeat()) + at.lane, a.at(at), b.at(at), scalar,
           count);
    });
  }
}

}  // namespace

void compare(const Call& call, const LocalRef& bits, const Strided& src0, const Strided* src1, Scalar scalar,
             CMPMODE mode, const Extent& extent) {
  const DType type = src0.tensor.type;
  if (type == DType::int32 && mode != CMPMODE::EQ)
    fault(call, "of int32_t supports only CMPMODE::EQ on A2; Cast to float first");
  Lanes lanes(call, whole_repeats(call, extent, type), type);
  if (lanes.empty()) return;
  const Operand a = lanes.bind("src0", src0);
  const Operand b = src1 != nullptr ? lanes.bind("src1", *src1) : Operand{};
  uint8_t* const out = vector_output(call, "dst", bits, divide_up(lanes.span(), 8));
  charge(call, lanes.span() * work_of::series);
  alignas(64) uint8_t scalars[repeat_bytes];
  fill_span(scalars, type, scalar, lanes.per_repeat());
  for (int64_t repeat = 0; repeat < lanes.repeats(); ++repeat) {
    lanes.for_each_run_in(repeat, [&](Position at, int64_t count) {
      compare_span(out + (repeat * lanes.per_repeat() + at.lane) / 8, a.at(at), src1 != nullptr ? b.at(at) : scalars,
                   type, mode, count);
    });
  }
}

void select(const Call& call, const Strided& dst, const LocalRef& bits, const Strided& src0, const Strided* src1,
            Scalar scalar, SELMODE mode, const Extent& extent) {
  Lanes lanes(call, extent, dst.tensor.type);
  if (lanes.empty()) return;
  if ((mode == SELMODE::VSEL_TENSOR_SCALAR_MODE) != (src1 == nullptr)) {
    fault(call, "takes a scalar src1 with VSEL_TENSOR_SCALAR_MODE, and a tensor src1 with the other modes");
  }
  const bool reuses_bits = mode == SELMODE::VSEL_CMPMASK_SPR;
  const int64_t free_bytes = spec_of(Memory::ub).capacity - current_core().used_bytes[static_cast<size_t>(Memory::ub)];
  if (!reuses_bits && free_bytes < select_scratch_bytes) {
    note<Concern::hazard>(call, "needs ", select_scratch_bytes, " bytes of UB left free on the chip, but only ",
                          free_bytes, " are. It overwrites the block at byte ", scratch_address, ", as it has here");
    std::memset(place_tensor(call, Memory::ub, scratch_address, block_bytes).buffer, poison_byte, block_bytes);
  }
  if (reuses_bits && lanes.repeats() > 1) {
    note(call, "with VSEL_CMPMASK_SPR reused the first ", lanes.per_repeat(),
         " bits for every repeat; use VSEL_TENSOR_TENSOR_MODE");
  }
  const int64_t bit_count = reuses_bits ? std::min(lanes.span(), lanes.per_repeat()) : lanes.span();
  select_lanes(call, lanes, dst, vector_input(call, "the bit mask", bits, divide_up(bit_count, 8)), reuses_bits, src0,
               src1, scalar);
}

void compare_into_register(const Call& call, const Strided& src0, const Strided& src1, CMPMODE mode) {
  const DType type = src0.tensor.type;
  Lanes lanes(call, Extent::of_repeats(true, repeat_bytes / size_of(type), 1), type);
  const Operand a = lanes.bind("src0", src0);
  const Operand b = lanes.bind("src1", src1);
  uint8_t* const bits = current_core().compare_register.data();
  lanes.for_each_run_in(
      0, [&](Position at, int64_t count) { compare_span(bits + at.lane / 8, a.at(at), b.at(at), type, mode, count); });
}

void load_compare_register(const Call& call, const LocalRef& src) {
  auto& bits = current_core().compare_register;
  std::memcpy(bits.data(), vector_input(call, "src", src, std::ssize(bits)), bits.size());
}

void store_compare_register(const Call& call, const LocalRef& dst) {
  const auto& bits = current_core().compare_register;
  std::memcpy(vector_output(call, "dst", dst, std::ssize(bits)), bits.data(), bits.size());
}

void select_by_register(const Call& call, const Strided& dst, const Strided& src0, const Strided& other, SELMODE mode,
                        int64_t repeats) {
  Lanes lanes(call, Extent::of_repeats(false, 0, repeats), dst.tensor.type);
  if (lanes.empty()) return;
  const uint8_t* const held = current_core().compare_register.data();
  if (mode == SELMODE::VSEL_CMPMASK_SPR) return select_lanes(call, lanes, dst, held, true, src0, &other, {});
  uint32_t word = 0;
  std::memcpy(&word, held, sizeof word);
  const bool holds_scalar = mode == SELMODE::VSEL_TENSOR_SCALAR_MODE;
  const LocalRef bits = holds_scalar ? other.tensor : locate_local(call, Memory::ub, word, DType::uint8);
  select_lanes(call, lanes, dst, vector_input(call, "the bit mask", bits, divide_up(lanes.span(), 8)), false, src0,
               holds_scalar ? nullptr : &other, Scalar::of(word));
}

}  // namespace opsmith::emulator
