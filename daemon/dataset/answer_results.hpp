#pragma once

#include <string>
#include <vector>

#include "daemon/dataset/submission.hpp"

namespace opsmith::daemon {

/// Writes MultiKernelBench's result.json in `folder`, if any of these is one of its tasks or answers. One that opsmith
/// did not write is first moved aside.
void write_answer_results(const fs::path& folder, const std::vector<Evaluation>& results);

}  // namespace opsmith::daemon
