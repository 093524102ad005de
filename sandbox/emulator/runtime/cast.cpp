// Cast, in each rounding mode.
#include <array>
#include <cmath>
#include <limits>

#include "sandbox/emulator/cost/call_timing.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/lanes.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/spans.hpp"
#include "sandbox/emulator/runtime/work.hpp"

namespace opsmith::emulator {
namespace {

constexpr std::array mode_names{"CAST_NONE",  "CAST_RINT",  "CAST_FLOOR", "CAST_CEIL",
                                "CAST_ROUND", "CAST_TRUNC", "CAST_ODD"};

bool is_nearest_even(RoundMode mode) {
  return mode == RoundMode::CAST_NONE || mode == RoundMode::CAST_RINT;
}

// Turns the nearest-even result into that of another mode. Its two candidates differ by one in their bits.
template <typename Float, typename Bits, typename Exact>
Float round_directed(Exact exact, RoundMode mode) {
  const auto nearest = static_cast<Float>(exact);
  const auto size_of_bits = [](Bits bits) { return std::fabs(static_cast<Exact>(__builtin_bit_cast(Float, bits))); };
  const Bits bits = __builtin_bit_cast(Bits, nearest);
  const Exact size = std::fabs(exact);
  if (std::isnan(exact) || size_of_bits(bits) == size) return nearest;
  const Bits inner = size_of_bits(bits) > size ? bits - 1 : bits;
  bool goes_outward = false;
  if (mode == RoundMode::CAST_FLOOR) goes_outward = exact < 0;
  if (mode == RoundMode::CAST_CEIL) goes_outward = exact > 0;
  if (mode == RoundMode::CAST_ODD) goes_outward = inner % 2 == 0;
  if (mode == RoundMode::CAST_ROUND)
    goes_outward = inner != bits || size - size_of_bits(inner) == size_of_bits(inner + 1) - size;
  return __builtin_bit_cast(Float, static_cast<Bits>(inner + (goes_outward ? 1 : 0)));
}

// A bfloat16 is the top of a float, so a mode is just what is added before the rest is cut off.
OPSMITH_SIMD void narrow_to_bfloat16(uint16_t* dst, const float* src, RoundMode mode, int64_t count) {
  const uint32_t halfway = mode == RoundMode::CAST_ROUND ? 0x8000 : 0;
  const uint32_t if_positive = mode == RoundMode::CAST_CEIL ? 0xffff : halfway;
  const uint32_t if_negative = mode == RoundMode::CAST_FLOOR ? 0xffff : halfway;
  for (int64_t i = 0; i < count; ++i) {
    const uint32_t bits = bits_of(src[i]);
    dst[i] = (std::isnan(src[i]) ? bits | 0x400000 : bits + (bits >> 31 != 0 ? if_negative : if_positive)) >> 16;
  }
}

// A float that lies midway between two halves has its last bit clear; setting it changes no other value's rounding.
OPSMITH_SIMD void break_ties_outward(float* values, int64_t count) {
  for (int64_t i = 0; i < count; ++i) values[i] = float_from_bits(bits_of(values[i]) | (std::isinf(values[i]) ? 0 : 1));
}

void round_to_whole(float* values, RoundMode mode, int64_t count) {
  if (mode == RoundMode::CAST_ROUND) {
    for (int64_t i = 0; i < count; ++i) values[i] = std::round(values[i]);
    return;
  }
  Op op = Op::round;
  if (mode == RoundMode::CAST_FLOOR) op = Op::floor;
  if (mode == RoundMode::CAST_CEIL) op = Op::ceil;
  if (mode == RoundMode::CAST_TRUNC) op = Op::trunc;
  map_span(op, values, DType::float32, values, nullptr, {}, DType::float32, count);
}

// NaN becomes 0.
template <typename To, typename From>
To saturate(From value) {
  using Limits = std::numeric_limits<To>;
  if (value >= static_cast<From>(Limits::max())) return Limits::max();
  if (value > static_cast<From>(Limits::min())) return static_cast<To>(value);
  return value <= static_cast<From>(Limits::min()) ? Limits::min() : 0;
}

void store_rounded(uint8_t* dst, DType type, float* values, RoundMode mode, int64_t count) {
  if (type == DType::half || type == DType::bfloat16) {
    if (is_nearest_even(mode)) return store_floats(dst, type, values, count);
    if (type == DType::bfloat16) return narrow_to_bfloat16(reinterpret_cast<uint16_t*>(dst), values, mode, count);
    if (mode == RoundMode::CAST_ROUND) {
      break_ties_outward(values, count);
      return store_floats(dst, type, values, count);
    }
    std::transform(values, values + count, reinterpret_cast<half*>(dst),
                   [&](float value) { return round_directed<half, uint16_t>(value, mode); });
    return;
  }
  round_to_whole(values, mode, count);
  if (type == DType::float32) return store_floats(dst, type, values, count);
  visit_type(type, [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>)
      std::transform(values, values + count, reinterpret_cast<T*>(dst), saturate<T, float>);
  });
}

// For the types that float cannot hold exactly.
template <typename From>
void cast_wide_integers(uint8_t* dst, DType type, const From* src, RoundMode mode, int64_t count) {
  const auto each = [&]<typename Convert>(Convert convert) {
    std::transform(src, src + count, reinterpret_cast<std::invoke_result_t<Convert, From>*>(dst), convert);
  };
  if (type == DType::int16) return each(saturate<int16_t, int64_t>);
  if (type == DType::int32) return each(saturate<int32_t, int64_t>);
  if (type == DType::int64) return each([](From value) { return int64_t{value}; });
  if (type == DType::half) {
    const float scale = *current_core().dequantise_scale;
    return each([&](From value) { return half(static_cast<float>(value) * scale); });
  }
  if (is_nearest_even(mode)) return each([](From value) { return static_cast<float>(value); });
  each([&](From value) { return round_directed<float, uint32_t>(static_cast<long double>(value), mode); });
}

void cast_span(uint8_t* dst, DType to, const uint8_t* src, DType from, RoundMode mode, int64_t count) {
  if (from == DType::int32) return cast_wide_integers(dst, to, reinterpret_cast<const int32_t*>(src), mode, count);
  if (from == DType::int64) return cast_wide_integers(dst, to, reinterpret_cast<const int64_t*>(src), mode, count);
  if (to == DType::float32 && from != to) return load_floats(reinterpret_cast<float*>(dst), src, from, count);
  alignas(64) float values[chunk_elements];
  for (int64_t start = 0; start < count; start += chunk_elements) {
    const int64_t length = std::min(chunk_elements, count - start);
    load_floats(values, src + start * size_of(from), from, length);
    store_rounded(dst + start * size_of(to), to, values, mode, length);
  }
}

void check_mode(const Call& call, DType from, DType to, RoundMode mode) {
  const std::bitset<mode_names.size()> allowed = cast_modes(from, to);
  if (from == DType::int32 && to == DType::half && !current_core().dequantise_scale) {
    fault(call, "from int32_t to half needs SetDeqScale first; or cast through float");
  }
  const auto index = static_cast<size_t>(mode);
  if (index < allowed.size() && allowed[index]) return;
  std::string choices;
  for (size_t choice = 0; choice < allowed.size(); ++choice) {
    if (allowed[choice]) choices += text(choices.empty() ? "" : ", ", mode_names[choice]);
  }
  fault(call, "from ", name_of(from), " to ", name_of(to), " has no mode ",
        index < allowed.size() ? mode_names[index] : "of that number", " on A2; use ", choices);
}

// Lanes are counted in halves, so the packed side is bound as one byte for every two of them.
void cast_int4(const Call& call, Lanes& lanes, const Strided& dst, const Strided& src, RoundMode mode) {
  const bool packs = dst.tensor.type == DType::int4;
  const Strided& packed = packs ? dst : src;
  if (lanes.span() % 2 != 0) fault(call, "of int4b_t needs an even count or mask, since two share a byte");
  const Operand halves = packs ? lanes.bind("src", src) : lanes.bind("dst", dst, Use::write);
  const Operand steps{nullptr, 1, packed.block_stride * block_bytes,
                      lanes.has_strides() ? packed.repeat_stride * block_bytes : lanes.per_repeat() / 2};
  const int64_t last_lane = (lanes.span() - 1) % lanes.per_repeat();
  const int64_t reach = steps.offset_of({lanes.repeats() - 1, last_lane / 2}) + 1;
  uint8_t* const pairs =
      use_local(call, packs ? "dst" : "src", packed.tensor, Pipe::vector, packs ? Use::write : Use::read, reach);
  if (packs) time_vector_operand(call, packed.tensor, Use::write, lanes.repeats());
  const auto convert = [&](Position at, int64_t count) {
    auto* const wide = reinterpret_cast<half*>(halves.at(at));
    float values[max_lanes];
    if (packs) {
      load_floats(values, wide, DType::half, count);
      round_to_whole(values, mode, count);
    }
    for (int64_t i = 0; i < count; ++i) {
      const int64_t lane = at.lane + i;
      const int64_t index = 2 * steps.offset_of({at.repeat, lane / 2}) + lane % 2;
      if (packs) set_int4(pairs, index, std::clamp<int32_t>(saturate<int8_t>(values[i]), -8, 7));
      if (!packs) wide[i] = static_cast<int8_t>(int4_at(pairs, index));
    }
  };
  for (int64_t repeat = 0; repeat < lanes.repeats(); ++repeat) lanes.for_each_run_in(repeat, convert);
}

}  // namespace

void cast(const Call& call, const Strided& dst, const Strided& src, RoundMode mode, const Extent& extent) {
  const DType to = dst.tensor.type;
  const DType from = src.tensor.type;
  const bool widens = size_of(to) > size_of(from);
  Lanes lanes(call, extent, widens ? to : from);
  if (lanes.empty()) return;
  check_mode(call, from, to, mode);
  if (from == DType::int4 || to == DType::int4) return cast_int4(call, lanes, dst, src, mode);
  const Operand in = lanes.bind("src", src);
  const Operand out = lanes.bind("dst", dst, Use::write);
  // A source in the upper part of dst is safe: the results never catch up with what is still to be read.
  const bool stays_ahead = in.data >= out.data + lanes.span() * (size_of(to) - size_of(from));
  if (widens && !stays_ahead && out.is_dense(lanes.per_repeat()))
    note_if_overlapping(call, dst.tensor, src.tensor, lanes.span());
  if (to != DType::float32 || from == to) charge(call, lanes.span() * work_of::conversion);
  lanes.for_each_run([&](Position at, int64_t count) { cast_span(out.at(at), to, in.at(at), from, mode, count); });
}

Scalar cast_scalar(float value, DType to, RoundMode mode) {
  Scalar result;
  store_rounded(reinterpret_cast<uint8_t*>(&result.bits), to, &value, mode, 1);
  return result;
}

void set_dequantise_scale(float scale) {
  current_core().dequantise_scale = scale;
}

}  // namespace opsmith::emulator
