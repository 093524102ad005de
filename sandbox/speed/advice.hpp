#pragma once

#include "sandbox/speed/task_times.hpp"

namespace opsmith::sandbox {

struct Advice {
  std::string bottleneck;  ///< As in an Estimate.
  std::string text;        ///< It starts with the line to change, and ends with the time to expect.
  double gain = 1;         ///< The estimate, divided by the one to expect.
};

/// Each change that would gain a tenth or more over all the cases, the best first.
std::vector<Advice> advise(const std::vector<CaseTimes>& cases);

}  // namespace opsmith::sandbox
