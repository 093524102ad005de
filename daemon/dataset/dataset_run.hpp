#pragma once

#include "daemon/dataset/submission.hpp"
#include "sandbox/operators/benchmark.hpp"

namespace opsmith::daemon {

/// The operators of those levels that have a solution, beside them or under `solutions`. `left_out` gets a sentence
/// for each other one. Throws if there is none.
std::vector<Submission> find_submissions(const fs::path& root, const std::vector<sandbox::ListedLevel>& levels,
                                         const fs::path& solutions, std::vector<std::string>& left_out);

/// `on_result` gets a submission's index and its result, from several threads.
void run_submissions(const Evaluator& evaluator, const std::vector<Submission>& submissions, size_t devices,
                     const std::stop_token& stop, const std::function<void(size_t, Evaluation)>& on_result);

}  // namespace opsmith::daemon
