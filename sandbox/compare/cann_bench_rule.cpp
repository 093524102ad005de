// CANN Bench's rule as its comparator applies it, which is looser than its documents say.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "sandbox/compare/rules.hpp"
#include "sandbox/compare/wrong_elements.hpp"

namespace opsmith::sandbox {
namespace {

struct CannBenchLimits {
  std::string_view dtype;
  double threshold;
  double small_below;
  double small_error;
  double cancels_below;
};

/// The first serves every type that has no row.
constexpr auto kCannBenchLimits = std::to_array<CannBenchLimits>({
    {"float32", 0x1p-13, 0x1p-14, 0x1p-30, 0x1p-8},
    {"float16", 0x1p-10, 0x1p-11, 0x1p-16, 0x1p-5},
    {"bfloat16", 0x1p-7, 0x1p-8, 0x1p-16, 0x1p-3},
    {"float8_e4m3fn", 0x1p-3, 0x1p-4, 0x1p-6, 0.5},
    {"float8_e5m2", 0x1p-2, 0x1p-3, 0x1p-5, 1},
});
constexpr double kCannBenchFloor = 1e-7;

Comparison compare_integers_within(double threshold, TensorView actual, Bytes expected) {
  const IntegerType& type = *find_integer_type(actual.spec.dtype);
  WrongElements wrong(actual.spec);
  Errors errors;
  for (size_t i = 0; i < expected.size() / type.bytes; ++i) {
    const int64_t x = type.at(actual.bytes, i);
    const int64_t y = type.at(expected, i);
    if (x == y) continue;
    measure(errors, static_cast<double>(x), static_cast<double>(y), 1);
    const uint64_t distance = static_cast<uint64_t>(std::max(x, y)) - static_cast<uint64_t>(std::min(x, y));
    if (static_cast<double>(distance) > threshold) wrong.add(i, x, y);
  }
  if (wrong.count() == 0) return {std::nullopt, errors};
  return {wrong.describe() + (threshold > 0 ? fmt::format(". Each may be off by {:g}", threshold) : ""), errors};
}

Comparison compare_bits(TensorView actual, Bytes expected) {
  const Numbers xs(actual.spec.dtype, actual.bytes);
  WrongElements wrong(actual.spec);
  Errors errors;
  for_each_pair(xs, Numbers(actual.spec.dtype, expected), 0, xs.size(), [&](size_t i, double x, double y) {
    measure(errors, x, y, kCannBenchFloor);
    if (std::memcmp(&actual.bytes[i * xs.width()], &expected[i * xs.width()], xs.width()) != 0) wrong.add(i, x, y);
  });
  if (wrong.count() == 0) return {std::nullopt, errors};
  return {wrong.describe() + ". The operator asks for equal bits, also in NaN and in the sign of a zero", errors};
}

class RelativeErrorRule {
 public:
  RelativeErrorRule(const CannBenchLimits& limits, TensorView actual, Bytes native, Bytes exact)
      : limits_(limits),
        spec_(actual.spec),
        xs_(spec_.dtype, actual.bytes),
        ys_(spec_.dtype, exact),
        natives_(spec_.dtype, native) {}

  Comparison apply() const {
    Errors errors;
    WrongElements specials(spec_);
    double sum = 0;
    double worst = 0;
    double count = 0;
    for_each_pair(xs_, ys_, 0, ys_.size(), [&](size_t i, double x, double y) {
      measure(errors, x, y, kCannBenchFloor);
      if (std::isnan(x) != std::isnan(y) || (std::isinf(x) && x == -y)) specials.add(i / parts_, x, y);
      saturate(x, y);
      if (const double error = relative_error(x, y); std::isfinite(error)) {
        sum += error;
        worst = std::max(worst, error);
        ++count;
      }
    });
    if (specials.count() > 0)
      return {specials.describe() + ". NaN must be in the same places, and Inf must have the same sign", errors};
    if (count == 0 || (sum / count < limits_.threshold && worst < most_)) return {std::nullopt, errors};
    return {count_by_region(), errors};
  }

 private:
  struct Region {
    std::string limit;  ///< In words.
    size_t least_of_native = 0;
    WrongElements wrong;
    size_t of_native = 0;
  };

  static double relative_error(double x, double y) { return std::abs(x - y) / (std::abs(y) + kCannBenchFloor); }

  /// An Inf on one side only becomes the largest finite value.
  void saturate(double& x, double& y) const {
    if (std::isinf(x) == std::isinf(y)) return;
    double& infinite = std::isinf(x) ? x : y;
    infinite = std::copysign(type_->largest, infinite);
  }

  /// Each region may have twice the errors that the reference has in its own dtype.
  std::optional<std::string> count_by_region() const {
    const std::string relative = fmt::format("the relative error may be {:.3g}", most_);
    Region normal{"At this size " + relative, 0, WrongElements(spec_)};
    Region cancelled{fmt::format("Where both are under {:.3g}, {}", limits_.cancels_below, relative), 1,
                     WrongElements(spec_)};
    Region small{fmt::format("Where |expected| is under {:.3g}, the error may be {:.3g}", limits_.small_below,
                             limits_.small_error),
                 1, WrongElements(spec_)};
    for_each_pair(xs_, ys_, 0, ys_.size(), [&](size_t i, double given_x, double given_y) {
      double x = given_x;
      double y = given_y;
      saturate(x, y);
      if (!std::isfinite(relative_error(x, y))) return;
      const bool is_small = std::abs(y) < limits_.small_below;
      const bool cancels = std::max(std::abs(x), std::abs(y)) < limits_.cancels_below;
      const auto is_wrong = [&](double value) {
        return is_small ? std::abs(value - y) > limits_.small_error : relative_error(value, y) > most_;
      };
      Region& region = is_small ? small : cancels ? cancelled : normal;
      if (is_wrong(x)) region.wrong.add(i / parts_, given_x, given_y);
      if (is_wrong(natives_.at(i))) ++region.of_native;
    });
    for (const Region* region : {&normal, &cancelled, &small}) {
      const size_t allowed = 2 * std::max(region->of_native, region->least_of_native);
      if (region->wrong.count() > allowed)
        return fmt::format("{}. {}, and {} may exceed that", region->wrong.describe(), region->limit, allowed);
    }
    return std::nullopt;
  }

  CannBenchLimits limits_;
  const TensorSpec& spec_;
  Numbers xs_;
  Numbers ys_;
  Numbers natives_;
  const FloatType* type_ = find_float_type(spec_.dtype);  ///< Null for bool, which has no Inf.
  size_t parts_ = type_ != nullptr ? type_->parts : 1;
  double most_ = 10 * limits_.threshold;
};

}  // namespace

Comparison compare_as_cann_bench(const Rule& rule, TensorView actual, Bytes native, Bytes exact) {
  const std::string& dtype = actual.spec.dtype;
  const auto own = rule.tolerance.thresholds.find(dtype);
  const bool has_own = own != rule.tolerance.thresholds.end();
  const FloatType* type = find_float_type(dtype);
  if (type == nullptr && dtype != "bool") return compare_integers_within(has_own ? own->second : 0, actual, exact);

  const auto* const row = std::ranges::find(kCannBenchLimits, dtype, &CannBenchLimits::dtype);
  CannBenchLimits limits = row != kCannBenchLimits.end() ? *row : kCannBenchLimits[0];
  if (has_own) limits.threshold = own->second;
  if (limits.threshold == 0 && type != nullptr && type->bytes > 1 && type->parts == 1)
    return compare_bits(actual, exact);
  return RelativeErrorRule(limits, actual, native, exact).apply();
}

}  // namespace opsmith::sandbox
