#pragma once

#include <cstddef>
#include <string_view>

namespace opsmith::sandbox {

/// A floating-point type and its tolerances. A complex type is two of its parts.
struct FloatType {
  std::string_view name;
  size_t bytes;
  size_t parts;
  int mantissa_bits;
  double smallest_step;
  double atol;
  double rtol;
  double cap;
  void (*widen)(const std::byte* from, size_t count, double* to);
};

struct IntegerType {
  std::string_view name;
  size_t bytes;
  bool is_signed;
};

/// Null when the name is not of that kind.
const FloatType* find_float_type(std::string_view name);
const IntegerType* find_integer_type(std::string_view name);

}  // namespace opsmith::sandbox
