#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::sandbox {

/// One side's measurements of one case, in microseconds a call.
struct CaseSamples {
  std::vector<double> profiler;  ///< Empty where the profiler gave nothing.
  std::vector<double> events;
  /// All the calls together, with their preparation, by the kernel's clock, which no process can set.
  double outside_total = 0;
};

/// By case index.
using Samples = std::map<size_t, CaseSamples>;

/// Reads what the timing worker left in a folder. Cases with missing or senseless numbers are left out.
Samples read_samples(const fs::path& folder, size_t case_count);

/// Sets the verdict's timing and speed-up, or adds a note that says why there is none.
void add_timing(const Samples& reference, const Samples& candidate, Verdict& verdict);

}  // namespace opsmith::sandbox
