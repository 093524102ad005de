#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "sandbox/compare/dtypes.hpp"
#include "sandbox/compare/tensor.hpp"

namespace opsmith::sandbox {

enum class Precision { standard, npu_kernelbench, old_verifier, cann_bench };

inline constexpr auto kPrecisionNames =
    std::to_array<std::string_view>({"standard", "npu-kernelbench", "old-verifier", "cann-bench"});

inline std::string name_of(Precision precision) {
  return std::string(kPrecisionNames.at(static_cast<size_t>(precision)));
}

/// What a workload sets in place of its dtype's own. The old verifier has no such thing.
struct Tolerance {
  std::optional<double> atol;
  std::optional<double> rtol;
  std::optional<double> matched_ratio;
  std::optional<double> cap;
  bool allow_negative_inf = false;
  /// Of a derived case. Its absolute tolerances follow the size of the outputs, however large, down to this.
  std::optional<double> least_scale;
  double slack = 1;                          ///< Multiplies atol and rtol in the standard rule.
  std::map<std::string, double> thresholds;  ///< By dtype, in place of the cann-bench rule's own.
  std::set<size_t> uncompared;               ///< Outputs that no rule compares element by element.
};

struct Rule {
  Precision precision = Precision::standard;
  Tolerance tolerance;
  /// Whether byte-sized integers came from rounding floats.
  bool quantised = false;
  /// Without it, a mismatch may be found sooner, and is not described.
  bool explain = true;
};

struct TensorView {
  const TensorSpec& spec;
  Bytes bytes;
};

/// Over the finite values, as npu-kernelbench's traces report them.
struct Errors {
  double absolute = 0;
  double relative = 0;
  bool has_nan = false;
  bool has_inf = false;

  void include(const Errors& other) {
    *this = {std::max(absolute, other.absolute), std::max(relative, other.relative), has_nan || other.has_nan,
             has_inf || other.has_inf};
  }
};

struct Comparison {
  std::optional<std::string> mismatch;
  Errors errors;
  /// Whether a float64 reference might yet show the values to be right.
  bool disputable = false;
};

/// The tensors have one shape and, unless the rule is the old verifier's, one dtype. `exact` is the float64 result,
/// rounded to that dtype, which only the cann-bench rule uses. Without it, `expected` stands in.
Comparison compare(const Rule& rule, TensorView actual, TensorView expected, std::optional<Bytes> exact = std::nullopt);

/// The standard rule's second chance: whether `actual` is at most twice as far from the float64 result `exact` as
/// `expected` is, both at the worst element and in the root mean square, and is within 5% of it in the latter.
bool as_accurate_as_reference(const TensorSpec& spec, Bytes actual, Bytes expected, Bytes exact);

}  // namespace opsmith::sandbox
