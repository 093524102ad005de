#pragma once

#include <map>
#include <string>
#include <vector>

#include "sandbox/judge/verdict.hpp"

namespace opsmith::sandbox {

/// One side's measurements of one case, in microseconds a call.
struct CaseMeasurements {
  std::vector<double> profiler;  ///< Empty where the profiler gave nothing.
  std::vector<double> events;
  /// All the calls together, with their preparation, by the judge's own clock.
  double outside_total = 0;
  int blocks = 0;  ///< Like the ratios, where the profiler gave them.
  PipeRatios ratios;
};

/// By case index.
using Samples = std::map<size_t, CaseMeasurements>;

/// Sets the verdict's timing and speed-up, or returns why there is none.
std::optional<std::string> add_timing(const Samples& reference, const Samples& candidate, Verdict& verdict);

}  // namespace opsmith::sandbox
