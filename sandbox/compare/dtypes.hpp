#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace opsmith::sandbox {

using Bytes = std::span<const std::byte>;

/// A floating-point type and its tolerances. A complex type is two of its parts.
struct FloatType {
  std::string_view name;
  size_t bytes;
  size_t parts;
  int mantissa_bits;
  double smallest_step;
  double largest;
  double atol;
  double rtol;
  double cap;
  double old_threshold;  ///< The old verifier's limit on the mean relative error.
  void (*widen)(const std::byte* from, size_t count, double* to);

  /// The nearest value of this type.
  double round(double value) const;
};

struct IntegerType {
  std::string_view name;
  size_t bytes;
  bool is_signed;

  int64_t at(Bytes values, size_t index) const;
};

/// Null when the name is not of that kind.
const FloatType* find_float_type(std::string_view name);
const IntegerType* find_integer_type(std::string_view name);

/// Reads values of either kind as doubles. Throws a Rejection for a type that is neither.
class Numbers {
 public:
  Numbers(std::string_view dtype, Bytes bytes);

  /// A complex value counts twice.
  size_t size() const { return bytes_.size() / width_; }
  size_t width() const { return width_; }
  void read(size_t first, size_t count, double* to) const;
  double at(size_t index) const;

 private:
  const FloatType* float_type_;
  const IntegerType* integer_type_;
  Bytes bytes_;
  size_t width_;
};

}  // namespace opsmith::sandbox
