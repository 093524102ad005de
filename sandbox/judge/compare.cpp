#include "sandbox/judge/compare.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "base/text.hpp"
#include "sandbox/judge/dtypes.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::sandbox {
namespace {

constexpr size_t kChunk = 2048;
constexpr size_t kExamplesShown = 3;

/// Reads a tensor as doubles, front to back, a cache-sized chunk at a time.
class Widened {
 public:
  Widened(const FloatType& type, Bytes bytes) : type_(type), bytes_(bytes) {}

  std::span<const double> next() {
    const size_t count = std::min(kChunk, bytes_.size() / type_.bytes);
    type_.widen(bytes_.data(), count, values_.data());
    bytes_ = bytes_.subspan(count * type_.bytes);
    return {values_.data(), count};
  }

 private:
  const FloatType& type_;
  Bytes bytes_;
  std::array<double, kChunk> values_{};
};

/// Where the wrong elements are, which is the best clue to why.
class WrongElements {
 public:
  explicit WrongElements(const TensorSpec& spec) : spec_(spec) {}

  template <typename Value>
  void add(size_t index, Value actual, Value expected) {
    if (count_++ == 0) first_ = index;
    last_ = index;
    if (examples_.size() < kExamplesShown) {
      examples_.push_back(fmt::format("at {} got {}, expected {}", position(index), show(actual), show(expected)));
    }
  }

  size_t count() const { return count_; }

  std::string describe() const {
    const size_t total = spec_.elements();
    const bool in_tail = first_ >= total / 2 && total - first_ <= 2 * count_;
    return fmt::format("{} of {} elements are wrong, {}; {}", count_, total,
                       in_tail ? fmt::format("all among the last {}", total - first_)
                               : fmt::format("from {} to {}", position(first_), position(last_)),
                       base::join(examples_, "; "));
  }

 private:
  static std::string show(double value) { return std::isnan(value) ? "NaN" : fmt::format("{:.7g}", value); }
  static std::string show(int64_t value) { return std::to_string(value); }

  std::string position(size_t index) const {
    std::vector<size_t> coordinates(spec_.shape.size());
    for (size_t axis = coordinates.size(); axis-- > 0;) {
      coordinates[axis] = index % static_cast<size_t>(spec_.shape[axis]);
      index /= static_cast<size_t>(spec_.shape[axis]);
    }
    return fmt::format("{}", coordinates);
  }

  const TensorSpec& spec_;
  size_t count_ = 0;
  size_t first_ = 0;
  size_t last_ = 0;
  std::vector<std::string> examples_;
};

bool same_special_value(double x, double y) {
  return x == y || (std::isnan(x) && std::isnan(y));
}

struct Tolerance {
  double atol;
  double error_limit;
};

// Absolute tolerances shrink with small outputs; otherwise zeros would pass for a wide softmax.
Tolerance tolerance_for(const FloatType& type, Bytes expected) {
  double squares = 0;
  double largest = 0;
  size_t finite = 0;
  Widened reader(type, expected);
  for (auto chunk = reader.next(); !chunk.empty(); chunk = reader.next()) {
    for (const double y : chunk) {
      if (!std::isfinite(y)) continue;
      squares += y * y;
      largest = std::max(largest, std::abs(y));
      ++finite;
    }
  }
  const double scale = squares > 0 ? std::min(1.0, std::sqrt(squares / static_cast<double>(finite))) : 1.0;
  const double step = largest > 0 ? std::ldexp(1.0, std::ilogb(largest) - type.mantissa_bits) : 0.0;
  return {scale * type.atol, std::max(scale * type.cap, 32 * std::max(step, type.smallest_step))};
}

std::optional<std::string> compare_floats(const FloatType& type, const TensorSpec& spec, Bytes actual, Bytes expected) {
  const Tolerance tolerance = tolerance_for(type, expected);
  WrongElements wrong(spec);
  double worst = 0;
  size_t misplaced_specials = 0;
  size_t count = 0;
  Widened actual_reader(type, actual);
  Widened expected_reader(type, expected);
  for (auto xs = actual_reader.next(); !xs.empty(); count += xs.size(), xs = actual_reader.next()) {
    const auto ys = expected_reader.next();
    for (size_t i = 0; i < xs.size(); ++i) {
      const double error = std::abs(xs[i] - ys[i]);
      if (std::isfinite(error)) {
        worst = std::max(worst, error);
        // rtol covers one step of any normal number, so only subnormal steps need a term of their own.
        const double allowed = std::max(tolerance.atol + type.rtol * std::abs(ys[i]), type.smallest_step);
        if (error <= std::min(allowed, tolerance.error_limit)) continue;
      } else {
        if (same_special_value(xs[i], ys[i])) continue;
        ++misplaced_specials;
      }
      wrong.add((count + i) / type.parts, xs[i], ys[i]);
    }
  }
  if (misplaced_specials > 0) {
    return fmt::format("{}. NaN or Inf differs in {}; memory that nothing wrote reads as NaN", wrong.describe(),
                       base::count_of(misplaced_specials, "place"));
  }
  if (worst <= tolerance.error_limit && wrong.count() * 100 <= count) return std::nullopt;
  return fmt::format(
      "{}. The largest error is {:.3g}; 99% must be within {:.3g} + {:.3g}*|expected|, and all within {:.3g}",
      wrong.describe(), worst, tolerance.atol, type.rtol, tolerance.error_limit);
}

std::optional<std::string> compare_integers(const IntegerType& type, const TensorSpec& spec, Bytes actual,
                                            Bytes expected, bool quantised) {
  const auto value_at = [&](Bytes bytes, size_t index) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[index * type.bytes], type.bytes);
    const size_t unused = 64 - 8 * type.bytes;
    return type.is_signed ? static_cast<int64_t>(bits << unused) >> unused : static_cast<int64_t>(bits);
  };
  // A mask or a sign also comes from floats, but among so few levels, one off is simply wrong.
  constexpr int64_t kLeastQuantisedSpan = 7;
  int64_t lowest = INT64_MAX;
  int64_t highest = INT64_MIN;
  for (size_t i = 0; quantised && type.bytes == 1 && i < expected.size(); ++i) {
    lowest = std::min(lowest, value_at(expected, i));
    highest = std::max(highest, value_at(expected, i));
  }
  const bool may_be_off_by_one = highest > lowest && highest - lowest >= kLeastQuantisedSpan;
  WrongElements wrong(spec);
  for (size_t i = 0; i < actual.size() / type.bytes; ++i) {
    const int64_t x = value_at(actual, i);
    const int64_t y = value_at(expected, i);
    if (may_be_off_by_one ? std::abs(x - y) > 1 : x != y) wrong.add(i, x, y);
  }
  return wrong.count() > 0 ? std::optional(wrong.describe()) : std::nullopt;
}

}  // namespace

std::optional<std::string> find_mismatch(const TensorSpec& spec, Bytes actual, Bytes expected, bool quantised) {
  if (actual.size() != expected.size()) return fmt::format("it has {} bytes, not {}", actual.size(), expected.size());
  if (actual.empty() || std::memcmp(actual.data(), expected.data(), actual.size()) == 0) return std::nullopt;
  if (const FloatType* type = find_float_type(spec.dtype)) return compare_floats(*type, spec, actual, expected);
  if (const IntegerType* type = find_integer_type(spec.dtype)) {
    return compare_integers(*type, spec, actual, expected, quantised);
  }
  throw Rejection(Status::unsupported, fmt::format("there is no precision rule for outputs of type {}", spec.dtype));
}

bool as_accurate_as_reference(const TensorSpec& spec, Bytes actual, Bytes expected, Bytes exact) {
  const FloatType* type = find_float_type(spec.dtype);
  if (type == nullptr || actual.size() != expected.size()) return false;
  if (exact.size() != expected.size() / type->bytes * sizeof(double)) return false;

  struct Distance {
    double worst = 0;
    double squares = 0;
    void add(double error) {
      worst = std::max(worst, std::abs(error));
      squares += error * error;
    }
  };
  Distance of_actual;
  Distance of_expected;
  Distance of_zeros;
  Widened actual_reader(*type, actual);
  Widened expected_reader(*type, expected);
  Widened exact_reader(*find_float_type("float64"), exact);
  for (auto xs = actual_reader.next(); !xs.empty(); xs = actual_reader.next()) {
    const auto ys = expected_reader.next();
    const auto zs = exact_reader.next();
    for (size_t i = 0; i < xs.size(); ++i) {
      if (std::isfinite(xs[i]) && std::isfinite(ys[i]) && std::isfinite(zs[i])) {
        of_actual.add(xs[i] - zs[i]);
        of_expected.add(ys[i] - zs[i]);
        of_zeros.add(zs[i]);
      } else if (!same_special_value(xs[i], ys[i])) {
        return false;
      }
    }
  }
  // A reference that draws random numbers computes something else in float64, and then anything is as close as it is.
  constexpr double kLargestRelativeError = 0.05;
  return of_actual.worst <= 2 * of_expected.worst && of_actual.squares <= 4 * of_expected.squares &&
         std::sqrt(of_actual.squares) <= kLargestRelativeError * std::sqrt(of_zeros.squares);
}

}  // namespace opsmith::sandbox
