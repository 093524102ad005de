#include "daemon/dataset/submission.hpp"

#include <numeric>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "sandbox/candidates/answer.hpp"
#include "sandbox/candidates/candidate_folder.hpp"
#include "sandbox/candidates/triton_files.hpp"
#include "sandbox/operators/format.hpp"

namespace opsmith::daemon {
namespace {

using sandbox::CaseScore;
using sandbox::Status;
using sandbox::Verdict;

std::string text_of(const OrderedJson& object, const char* key) {
  return object.contains(key) && object[key].is_string() ? object[key].get<std::string>() : "";
}

WorkloadTrace numbered_trace(const sandbox::Operator& op, size_t index) {
  const std::string uuid = fmt::format("{}-{:03}", op.name, index + 1);
  return {.uuid = uuid,
          .workload = base::dump(OrderedJson{{"uuid", uuid}, {"axes", nullptr}, {"inputs", OrderedJson::object()}})};
}

/// A definition's traces before they are judged. Only its worker can count a numbered operator's cases.
std::vector<WorkloadTrace> blank_traces(const sandbox::Operator& op) {
  std::vector<WorkloadTrace> traces;
  if (!op.format().has_workloads()) return traces;
  std::map<std::string, int> uses;
  for (const sandbox::CaseLine& line : op.case_lines()) {
    WorkloadTrace trace = numbered_trace(op, traces.size());
    const OrderedJson workload = base::parse_python_json(line.text);
    if (!text_of(workload, "uuid").empty())
      std::tie(trace.uuid, trace.workload) = std::pair(text_of(workload, "uuid"), line.text);
    trace.same_uuid_before = uses[trace.uuid]++;
    traces.push_back(std::move(trace));
  }
  return traces;
}

std::string fingerprint_of(const Submission& submission, const sandbox::Solution& solution, const Verdict& blank) {
  std::string sum =
      base::digest({submission.op.fingerprint(), blank.backend, blank.precision_rule, name_of(solution.language)});
  if (blank.checks != sandbox::Checks::benchmark) sum = base::digest({sum, name_of(blank.checks)});
  for (const auto& [path, content] : solution.files) sum = base::digest({sum, path, content});
  return sum.substr(0, 16);
}

/// Makes a verdict on the workloads that were left one on all of them.
void include_reused(const std::vector<WorkloadTrace>& traces, const std::vector<size_t>& reused, Verdict& verdict) {
  const bool left_only_skips = verdict.cases.total > 0 && verdict.cases.skipped == verdict.cases.total;
  if (left_only_skips) std::tie(verdict.status, verdict.message) = std::pair(Status::passed, "");
  for (const size_t index : reused) {
    const CaseScore& score = traces[index].score;
    ++verdict.cases.total;
    ++(score.skipped ? verdict.cases.skipped : score.passed() ? verdict.cases.passed : verdict.cases.failed);
    if (score.passed()) continue;
    const sandbox::CaseFinding finding{static_cast<int>(index + 1), traces[index].uuid, score.message};
    (score.skipped ? verdict.skips : verdict.failures).push_back(finding);
    if (score.skipped || !verdict.passed()) continue;
    verdict.status = score.status;
    verdict.message = fmt::format("case {} ({}): {}", finding.number, finding.inputs, finding.message);
  }
  if (verdict.passed() && verdict.cases.passed == 0) {
    verdict.status = traces[reused[0]].score.status;
    verdict.message = traces[reused[0]].score.message;
  }
  verdict.timing.reset();
  verdict.speedup = verdict.passed() ? mean_speedup(traces) : std::nullopt;
  verdict.notes.push_back(fmt::format("{} came from an earlier run", base::count_of(reused.size(), "workload")));
}

}  // namespace

Evaluation Evaluator::run(const Submission& submission, const sandbox::Solution& solution,
                          const std::stop_token& stop) const {
  Evaluation result{submission, solution.name, judge.verdict(Status::passed, ""), blank_traces(submission.op)};
  std::vector<WorkloadTrace>& traces = result.traces;
  traces.resize(std::min(traces.size(), limit.value_or(SIZE_MAX)));
  std::string fingerprint = fingerprint_of(submission, solution, result.verdict);
  if (!submission.op.format().has_workloads()) fingerprint += limit ? fmt::format("-{}", *limit) : "";
  const std::string label = submission.label.empty() ? submission.op.format().title(submission.op) : submission.label;
  const auto labelled = [&](WorkloadTrace trace) {
    trace.definition = label;
    trace.solution = solution.name;
    trace.fingerprint = fingerprint;
    return trace;
  };
  while (!submission.op.format().has_workloads() && file != nullptr &&
         file->has(labelled(numbered_trace(submission.op, traces.size())))) {
    traces.push_back(numbered_trace(submission.op, traces.size()));
  }

  std::vector<size_t> reused;
  std::vector<size_t> pending;
  for (size_t i = 0; i < traces.size(); ++i) {
    traces[i] = labelled(traces[i]);
    (file != nullptr && file->recall(traces[i]) ? reused : pending).push_back(i);
  }
  if (reused.empty() || !pending.empty()) {
    const sandbox::Judge::Options options{.seed = sandbox::Seed::fresh,
                                          .only = first_cases(limit),
                                          .every_case = file != nullptr,
                                          .settled = {reused.begin(), reused.end()},
                                          .shows_prints = shows_prints};
    const auto judgement = judge.judge(submission.op, solution, options, leases, stop);
    const Verdict& verdict = result.verdict = judgement.verdict;
    const size_t count = judgement.cases.empty() ? 1 : judgement.cases.rbegin()->first + 1;
    while (traces.size() < count) {
      pending.push_back(traces.size());
      traces.push_back(labelled(numbered_trace(submission.op, traces.size())));
    }
    std::vector<WorkloadTrace> judged;
    for (const size_t i : pending) {
      const auto found = judgement.cases.find(i);
      traces[i].score = found != judgement.cases.end()
                            ? found->second
                            : CaseScore{verdict.status, verdict.message, verdict.undecided()};
      judged.push_back(traces[i]);
    }
    if (file != nullptr) file->add(judged, environment);
  }
  if (!reused.empty()) include_reused(traces, reused, result.verdict);
  result.reused = reused.size();
  result.ended_ms = base::now_ms();
  return result;
}

sandbox::Solution open_solution(const fs::path& path, const sandbox::Operator& op) {
  if (sandbox::holds_triton(path)) return sandbox::read_triton_file(path);
  if (sandbox::is_answer(path)) return sandbox::read_answer(path, op.name);
  if (!fs::is_directory(path)) return sandbox::read_solution(path);
  if (!sandbox::has_model_file(path) && fs::exists(path / "solution.json")) {
    return sandbox::read_solution(path / "solution.json");
  }
  sandbox::Solution solution = sandbox::read_candidate_folder(path);
  solution.name = path.filename();
  return solution;
}

sandbox::CaseChoice first_cases(std::optional<size_t> limit) {
  if (!limit) return std::nullopt;
  std::vector<size_t> indices(std::min(*limit, sandbox::kMaxCases));
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

}  // namespace opsmith::daemon
