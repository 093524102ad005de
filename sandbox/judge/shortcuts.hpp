#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sandbox/judge/worker_connection.hpp"

// Whether kernels did the work, going by what the worker saw of each call.
namespace opsmith::sandbox {

/// What one call did that no candidate may.
std::optional<std::string> find_shortcut(Language language, const Call& call, const ExpectedCase& each);

/// Fails the right cases whose outputs PyTorch's copies or the host made, unless they are few enough to be chance, or a
/// short way with an easy shape. Returns notes for the verdict.
std::vector<std::string> check_host_work(const ReferenceRun& reference, const std::vector<Call>& calls,
                                         std::vector<CaseScore>& scores);

/// What is wrong with the kernels that a card's profiler saw in one call. `own` are the candidate's aclnn operators.
std::optional<std::string> find_foreign_kernel(const std::vector<std::string>& kernels,
                                               const std::vector<std::string>& own, const InputDraw& draw);

}  // namespace opsmith::sandbox
