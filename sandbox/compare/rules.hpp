#pragma once

#include <array>
#include <cmath>

#include "sandbox/compare/precision.hpp"

// The precision rules behind compare().
namespace opsmith::sandbox {

Comparison compare_standard_floats(const Rule& rule, TensorView actual, TensorView expected);
Comparison compare_integers(TensorView actual, TensorView expected, bool may_be_off_by_one);
Comparison compare_as_npu_kernelbench(const Rule& rule, TensorView actual, TensorView expected);
Comparison compare_as_old_verifier(TensorView actual, TensorView expected);
Comparison compare_as_cann_bench(const Rule& rule, TensorView actual, Bytes native, Bytes exact);

/// Calls `visit(index, x, y)` for the values from `first` up to `end`.
template <typename Visit>
void for_each_pair(const Numbers& xs, const Numbers& ys, size_t first, size_t end, Visit visit) {
  std::array<double, 1024> x{};
  std::array<double, 1024> y{};
  for (; first < end; first += x.size()) {
    const size_t count = std::min(x.size(), end - first);
    xs.read(first, count, x.data());
    ys.read(first, count, y.data());
    for (size_t i = 0; i < count; ++i) visit(first + i, x[i], y[i]);
  }
}

inline bool same_special_value(double x, double y) {
  return x == y || (std::isnan(x) && std::isnan(y));
}

/// Relative errors are to |y|, or to `floor` if that is larger.
inline void measure(Errors& errors, double x, double y, double floor) {
  const double error = std::abs(x - y);
  if (std::isfinite(error)) {
    errors.absolute = std::max(errors.absolute, error);
    errors.relative = std::max(errors.relative, error / std::max({std::abs(y), floor, 1e-30}));
  } else {
    (std::isnan(x) || std::isnan(y) ? errors.has_nan : errors.has_inf) = true;
  }
}

/// The distance from `value` to the next of its type.
inline double step_at(const FloatType& type, double value) {
  return std::max(value > 0 ? std::ldexp(1.0, std::ilogb(value) - type.mantissa_bits) : 0.0, type.smallest_step);
}

}  // namespace opsmith::sandbox
