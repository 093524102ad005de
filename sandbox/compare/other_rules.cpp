// Other tools' rules, with their blind spots, for results that must be comparable with theirs.

#include <fmt/core.h>

#include "sandbox/compare/rules.hpp"
#include "sandbox/compare/wrong_elements.hpp"

namespace opsmith::sandbox {
namespace {

/// The type in which PyTorch subtracts one from the other.
const FloatType& common_type(const FloatType* a, const FloatType* b) {
  if (a == nullptr || b == nullptr || a == b) return a != nullptr ? *a : *b;
  return a->bytes == b->bytes ? *find_float_type("float32") : a->bytes > b->bytes ? *a : *b;
}

}  // namespace

Comparison compare_as_npu_kernelbench(const Rule& rule, TensorView actual, TensorView expected) {
  const FloatType* type = find_float_type(expected.spec.dtype);
  const size_t parts = type != nullptr ? type->parts : 1;
  const bool is_in_its_table = type != nullptr && parts == 1;
  const double atol = rule.tolerance.atol.value_or(is_in_its_table ? type->atol : 0.01);
  const double rtol = rule.tolerance.rtol.value_or(is_in_its_table ? type->rtol : 0.01);
  const double ratio = rule.tolerance.matched_ratio.value_or(0.99);

  const Numbers ys(expected.spec.dtype, expected.bytes);
  WrongElements wrong(expected.spec);
  WrongElements specials(expected.spec);
  Errors errors;
  double largest_x = 0;
  double largest_y = 0;
  for_each_pair(Numbers(actual.spec.dtype, actual.bytes), ys, 0, ys.size(),
                [&](size_t i, double wide_x, double wide_y) {
                  const double x = static_cast<float>(wide_x);
                  const double y = static_cast<float>(wide_y);
                  if (rule.tolerance.allow_negative_inf && x == -HUGE_VAL && y == -HUGE_VAL) return;
                  measure(errors, x, y, atol);
                  if (!std::isfinite(x) || !std::isfinite(y)) return specials.add(i / parts, x, y);
                  largest_x = std::max(largest_x, std::abs(x));
                  largest_y = std::max(largest_y, std::abs(y));
                  if (std::abs(x - y) > atol + rtol * std::abs(y)) wrong.add(i / parts, x, y);
                });
  if (specials.count() > 0) return {specials.describe() + ". This rule allows no NaN or Inf on either side", errors};
  if (largest_x == 0 && largest_y > 0) return {"it is all zeros, and the reference is not", errors};

  const double cap = rule.tolerance.cap.value_or(is_in_its_table ? type->cap : HUGE_VAL);
  const double limit = is_in_its_table ? std::max(cap, 32 * step_at(*type, largest_y)) : cap;
  const double matched = static_cast<double>(ys.size() - wrong.count()) / static_cast<double>(ys.size());
  if (matched >= ratio && errors.absolute <= limit) return {std::nullopt, errors};
  return {fmt::format(
              "{}. The largest error is {:.3g}; {:g}% must be within {:.3g} + {:.3g}*|expected|, and all within {:.3g}",
              wrong.describe(), errors.absolute, 100 * ratio, atol, rtol, limit),
          errors};
}

Comparison compare_as_old_verifier(TensorView actual, TensorView expected) {
  const FloatType* x_type = find_float_type(actual.spec.dtype);
  const FloatType* y_type = find_float_type(expected.spec.dtype);
  if (x_type == nullptr && y_type == nullptr) {
    const std::string& dtype = expected.spec.dtype;
    return compare_integers(actual, expected, actual.spec.dtype == dtype && (dtype == "int8" || dtype == "int16"));
  }
  const FloatType& type = common_type(x_type, y_type);
  const double threshold = y_type != nullptr ? y_type->old_threshold : 0.01;
  const Numbers ys(expected.spec.dtype, expected.bytes);
  WrongElements wrong(expected.spec);
  Errors errors;
  std::array<double, 2> sums{};  // A complex type's parts must each pass.
  std::array<double, 2> counts{};
  for_each_pair(Numbers(actual.spec.dtype, actual.bytes), ys, 0, ys.size(), [&](size_t i, double x, double y) {
    measure(errors, x, y, 1e-7);
    if (!std::isfinite(x) || !std::isfinite(y)) {
      if (!same_special_value(x, y)) wrong.add(i / type.parts, x, y);
      return;
    }
    const double error = type.round(std::abs(x - y));
    const double relative = error < threshold / 1000 ? 0 : type.round(error / type.round(std::abs(y) + 1e-7));
    if (!(relative < 10 * threshold)) wrong.add(i / type.parts, x, y);
    sums.at(i % type.parts) += relative;
    ++counts.at(i % type.parts);
  });
  const double mean = type.round(std::max(sums[0] / std::max(counts[0], 1.0), sums[1] / std::max(counts[1], 1.0)));
  if (wrong.count() == 0 && mean < threshold) return {std::nullopt, errors};
  return {fmt::format("{}the mean relative error is {:.3g}; it must be under {:.3g}, and each under ten times that",
                      wrong.count() > 0 ? wrong.describe() + "; " : "", mean, threshold),
          errors};
}

}  // namespace opsmith::sandbox
