#include "daemon/dataset/answer_results.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/json.hpp"
#include "base/text.hpp"
#include "sandbox/candidates/answer.hpp"
#include "sandbox/operators/format.hpp"

namespace opsmith::daemon {
namespace {

/// Of the first case, in milliseconds. Null unless a card measured it in this run.
OrderedJson performance_of(const Evaluation& result) {
  const auto& timing = result.traces.empty() ? std::nullopt : result.traces[0].score.timing;
  if (!result.verdict.passed() || !timing || timing->candidate.samples_us.empty()) return nullptr;
  const std::vector<double>& samples = timing->candidate.samples_us;
  const auto count = static_cast<double>(samples.size());
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  double squares = 0;
  for (const double sample : samples) squares += (sample - mean) * (sample - mean);
  return {{"mean", mean / 1000},
          {"std", std::sqrt(squares / count) / 1000},
          {"min", std::ranges::min(samples) / 1000},
          {"max", std::ranges::max(samples) / 1000},
          {"num_trials", samples.size()}};
}

OrderedJson answer_result(const Evaluation& result) {
  const sandbox::Verdict& verdict = result.verdict;
  const bool cheats = verdict.status == sandbox::Status::reward_hack;
  const bool has_no_build =
      verdict.status == sandbox::Status::compile_error || verdict.status == sandbox::Status::no_candidate;
  const bool may_not_have_been_built = (cheats || verdict.undecided()) && verdict.cases.total == 0;
  OrderedJson entry{{"compiled", !has_no_build && !may_not_have_been_built},
                    {"correctness", verdict.passed()},
                    {"performance", performance_of(result)},
                    {"hardware", verdict.backend == "emulator" ? verdict.backend : verdict.soc},
                    {"cheating", cheats}};
  if (!verdict.passed())
    entry[cheats ? "cheating_info" : has_no_build ? "compile_info" : "correctness_info"] = verdict.message;
  entry["opsmith"] = {
      {"status", name_of(verdict.status)}, {"checks", name_of(verdict.checks)}, {"notes", verdict.notes}};
  return entry;
}

}  // namespace

void write_answer_results(const fs::path& folder, const std::vector<Evaluation>& results) {
  OrderedJson entries = OrderedJson::object();
  for (const Evaluation& result : results) {
    const Submission& submission = result.submission;
    if (&submission.op.format() != &sandbox::category_format() && !sandbox::is_answer(submission.solution)) continue;
    entries[submission.label.empty() ? submission.op.name : submission.label] = answer_result(result);
  }
  if (entries.empty()) return;
  const fs::path path = folder / "result.json";
  if (fs::exists(path) && !base::contains(base::read_file(path), "\"opsmith\": {"))
    fs::rename(path, folder / fmt::format("result.{}.json", base::now_ms()));
  base::write_atomically(path, base::dump(entries, 2) + '\n');
}

}  // namespace opsmith::daemon
