#include "daemon/dataset/dataset_run.hpp"

#include <atomic>
#include <future>

#include "sandbox/candidates/answer.hpp"
#include "sandbox/candidates/triton_files.hpp"
#include "sandbox/operators/format.hpp"

namespace opsmith::daemon {
namespace {

/// One builds while the other runs.
constexpr size_t kSubmissionsADevice = 2;

/// In npu-kernelbench's place for it, in a campaign's output folder, or in a folder of answers. Empty if there is none.
fs::path find_solution(const sandbox::Operator& op, const std::string& level, const fs::path& solutions) {
  std::vector<fs::path> folders{solutions / level / op.name, solutions / op.name};
  if (solutions.empty()) folders = {op.format().has_own_folder() ? op.entry() : op.file.parent_path() / op.name};
  for (const fs::path& folder : folders) {
    if (sandbox::has_model_file(folder) && !solutions.empty()) return folder;
    if (fs::exists(folder / "solution.json")) return folder / "solution.json";
  }
  for (const char* extension : {".txt", ".md", ".json", ".py"}) {
    fs::path answer = solutions / (op.name + extension);
    if (!solutions.empty() && sandbox::is_answer(answer)) return answer;
  }
  return {};
}

// One operator's broken files must not cost the others their results.
Evaluation run_submission(const Evaluator& evaluator, const Submission& submission, const std::stop_token& stop) {
  sandbox::Status blame = sandbox::Status::no_candidate;
  try {
    const sandbox::Solution solution = open_solution(submission.solution, submission.op);
    blame = sandbox::Status::infra_error;
    return evaluator.run(submission, solution, stop);
  } catch (const base::Stopped&) {
    throw;
  } catch (const std::exception& failure) {
    return {submission, "", evaluator.judge.verdict(blame, failure.what())};
  }
}

}  // namespace

std::vector<Submission> find_submissions(const fs::path& root, const std::vector<sandbox::ListedLevel>& levels,
                                         const fs::path& solutions, std::vector<std::string>& left_out) {
  std::vector<Submission> submissions;
  std::set<std::string> names;
  for (const sandbox::ListedLevel& level : levels) {
    left_out.insert(left_out.end(), level.unusable.begin(), level.unusable.end());
    for (const sandbox::Operator& op : level.operators) {
      Submission submission{op, find_solution(op, level.name, solutions), level.name};
      if (submission.solution.empty() || (op.format().has_workloads() && !fs::exists(op.case_file))) {
        left_out.push_back(fmt::format("{}/{} has no {}, and is left out", submission.level, op.name,
                                       submission.solution.empty() ? "solution" : "workload.jsonl"));
      } else {
        // Traces know an operator by its name alone.
        if (!names.insert(op.format().title(op)).second) submission.label = submission.level + '/' + op.name;
        submissions.push_back(std::move(submission));
      }
    }
  }
  if (submissions.empty()) {
    throw base::Error(
        "there is nothing to judge in {}: {}; --solution-dir names a folder with level<N>/<Operator>/solution.json, or "
        "with answers such as relu.txt",
        root.native(), left_out.empty() ? "it has no operator" : left_out[0]);
  }
  return submissions;
}

void run_submissions(const Evaluator& evaluator, const std::vector<Submission>& submissions, size_t devices,
                     const std::stop_token& stop, const std::function<void(size_t, Evaluation)>& on_result) {
  std::atomic<size_t> next = 0;
  std::vector<std::future<void>> threads(kSubmissionsADevice * devices);
  for (std::future<void>& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (size_t i = next++; i < submissions.size(); i = next++)
        on_result(i, run_submission(evaluator, submissions[i], stop));
    });
  }
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace opsmith::daemon
