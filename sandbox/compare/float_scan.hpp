#pragma once

#include <cstddef>
#include <cstdint>

#include "sandbox/compare/dtypes.hpp"

namespace opsmith::sandbox {

/// What one pass in single precision learns of a stretch of actual values x and expected values y.
struct FloatScan {
  float squares = 0;   ///< The sum of y².
  float largest = 0;   ///< |y|; NaN or Inf if any is.
  float worst = 0;     ///< |x - y|; likewise.
  float relative = 0;  ///< |x - y| / max(|y|, atol).
  float excess = 0;    ///< |x - y| - rtol·|y|, or 0.
  int32_t misses = 0;  ///< How many of those are over atol.
};

using FloatScanner = FloatScan (*)(const std::byte* x, const std::byte* y, size_t count, float atol, float rtol);

/// A loop that keeps up with memory, or null if the type has none.
FloatScanner find_scanner(const FloatType& type);

}  // namespace opsmith::sandbox
