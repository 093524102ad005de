#include "sandbox/compare/precision.hpp"

#include <fmt/core.h>

#include <cstring>

#include "sandbox/compare/rules.hpp"
#include "sandbox/compare/wrong_elements.hpp"

namespace opsmith::sandbox {
namespace {

// A mask or a sign also comes from floats, but among so few levels, one off is simply wrong.
bool has_many_levels(const IntegerType& type, Bytes values) {
  constexpr int64_t kLeastSpan = 7;
  int64_t lowest = INT64_MAX;
  int64_t highest = INT64_MIN;
  for (size_t i = 0; i < values.size(); ++i) {
    lowest = std::min(lowest, type.at(values, i));
    highest = std::max(highest, type.at(values, i));
    if (highest - lowest >= kLeastSpan) return true;
  }
  return false;
}

}  // namespace

Comparison compare(const Rule& rule, TensorView actual, TensorView expected, std::optional<Bytes> exact) {
  if (expected.bytes.empty() && actual.bytes.empty()) return {};
  const size_t wanted = Numbers(expected.spec.dtype, expected.bytes).size() * Numbers(actual.spec.dtype, {}).width();
  if (actual.bytes.size() != wanted) return {fmt::format("it has {} bytes, not {}", actual.bytes.size(), wanted)};
  if (rule.precision == Precision::npu_kernelbench) return compare_as_npu_kernelbench(rule, actual, expected);
  if (rule.precision == Precision::old_verifier) return compare_as_old_verifier(actual, expected);
  if (rule.precision == Precision::cann_bench)
    return compare_as_cann_bench(rule, actual, expected.bytes, exact.value_or(expected.bytes));

  const IntegerType* type = find_integer_type(expected.spec.dtype);
  if (type == nullptr) return compare_standard_floats(rule, actual, expected);
  const bool is_quantised = rule.quantised && type->bytes == 1 && type->name.ends_with("int8");
  return compare_integers(actual, expected, is_quantised && has_many_levels(*type, expected.bytes));
}

Comparison compare_integers(TensorView actual, TensorView expected, bool may_be_off_by_one) {
  constexpr size_t kChunk = 256;
  const IntegerType& x_type = *find_integer_type(actual.spec.dtype);
  const IntegerType& y_type = *find_integer_type(expected.spec.dtype);
  const size_t count = expected.bytes.size() / y_type.bytes;
  WrongElements wrong(expected.spec);
  Errors errors;
  for (size_t first = 0; first < count; first += kChunk) {
    const size_t end = std::min(first + kChunk, count);
    const size_t at = first * y_type.bytes;
    if (&x_type == &y_type && std::memcmp(&actual.bytes[at], &expected.bytes[at], (end - first) * y_type.bytes) == 0)
      continue;
    for (size_t i = first; i < end; ++i) {
      const int64_t x = x_type.at(actual.bytes, i);
      const int64_t y = y_type.at(expected.bytes, i);
      if (x == y) continue;
      measure(errors, static_cast<double>(x), static_cast<double>(y), 1);
      if (!may_be_off_by_one || std::abs(x - y) > 1) wrong.add(i, x, y);
    }
  }
  return {wrong.count() > 0 ? std::optional(wrong.describe()) : std::nullopt, errors};
}

bool as_accurate_as_reference(const TensorSpec& spec, Bytes actual, Bytes expected, Bytes exact) {
  if (find_float_type(spec.dtype) == nullptr || actual.size() != expected.size()) return false;
  const Numbers xs(spec.dtype, actual);
  const Numbers zs("float64", exact);
  if (xs.size() != zs.size()) return false;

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
  bool specials_agree = true;
  for_each_pair(xs, Numbers(spec.dtype, expected), 0, xs.size(), [&](size_t i, double x, double y) {
    const double z = zs.at(i);
    if (std::isfinite(x) && std::isfinite(y) && std::isfinite(z)) {
      of_actual.add(x - z);
      of_expected.add(y - z);
      of_zeros.add(z);
    } else if (!same_special_value(x, y)) {
      specials_agree = false;
    }
  });
  // A reference that draws random numbers computes something else in float64, and then anything is as close as it is.
  constexpr double kLargestRelativeError = 0.05;
  return specials_agree && of_actual.worst <= 2 * of_expected.worst && of_actual.squares <= 4 * of_expected.squares &&
         std::sqrt(of_actual.squares) <= kLargestRelativeError * std::sqrt(of_zeros.squares);
}

}  // namespace opsmith::sandbox
