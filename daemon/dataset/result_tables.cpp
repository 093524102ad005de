#include "daemon/dataset/result_tables.hpp"

#include "base/text.hpp"

namespace opsmith::daemon {
namespace {

using Cell = Table::Cell;

Cell number(std::optional<double> value) {
  return value ? Cell(*value) : Cell();
}

std::vector<Cell> operator_row(const Evaluation& result) {
  const sandbox::Verdict& verdict = result.verdict;
  const auto count = [&](bool (sandbox::CaseScore::*is)() const) {
    return static_cast<double>(std::ranges::count_if(result.traces, is, &WorkloadTrace::score));
  };
  const double passed = count(&sandbox::CaseScore::passed);
  const double failed = count(&sandbox::CaseScore::failed);
  return {result.submission.level,
          result.submission.op.name,
          result.solution_name,
          name_of(verdict.status),
          verdict.backend,
          passed,
          failed,
          static_cast<double>(result.traces.size()) - passed - failed,
          number(verdict.speedup),
          verdict.passed() ? base::join(verdict.notes, "; ") : sandbox::gist(verdict)};
}

std::vector<Cell> workload_row(const Evaluation& result, const WorkloadTrace& trace) {
  const sandbox::CaseScore& score = trace.score;
  const bool has_errors = score.passed() || (score.failed() && score.status == sandbox::Status::incorrect_numerical);
  // The figures are of the finite differences alone. In a pass, the others were the reference's own.
  const auto error = [&](double largest) {
    if (!has_errors) return Cell();
    if (score.passed() || !(score.errors.has_nan || score.errors.has_inf)) return Cell(largest);
    return Cell(std::string(score.errors.has_nan ? "NaN" : "inf"));
  };
  const auto& timing = score.timing;
  const bool is_skipped = score.skipped && score.status != sandbox::Status::invalid_reference;
  return {result.submission.level,
          result.submission.op.name,
          trace.uuid,
          is_skipped ? "SKIPPED" : name_of(score.status),
          error(score.errors.absolute),
          error(score.errors.relative),
          timing ? Cell(timing->candidate.median_us / 1000) : Cell(),
          timing ? Cell(timing->reference.median_us / 1000) : Cell(),
          number(speedup_of(trace)),
          base::clip(score.message, 2 * base::kKiB)};
}

}  // namespace

std::vector<Table> result_tables(const std::vector<Evaluation>& results) {
  Table operators{
      "Operators",
      {"Level", "Operator", "Solution", "Status", "Backend", "Passed", "Failed", "Skipped", "Speed-up", "Message"}};
  Table workloads{"Workloads",
                  {"Level", "Operator", "Workload", "Status", "Max absolute error", "Max relative error",
                   "Latency (ms)", "Reference (ms)", "Speed-up", "Message"}};
  for (const Evaluation& result : results) {
    operators.rows.push_back(operator_row(result));
    for (const WorkloadTrace& trace : result.traces) workloads.rows.push_back(workload_row(result, trace));
  }
  return {operators, workloads};
}

std::string result_line(const std::vector<Evaluation>& results) {
  size_t passed = 0;
  size_t workloads = 0;
  size_t passed_workloads = 0;
  for (const Evaluation& result : results) {
    passed += result.verdict.passed() ? 1 : 0;
    workloads += result.traces.size();
    passed_workloads += std::ranges::count_if(result.traces, &sandbox::CaseScore::passed, &WorkloadTrace::score);
  }
  return fmt::format("{} of {} passed{}, and {} of {}", passed, base::count_of(results.size(), "operator"),
                     results.empty() ? "" : fmt::format(" (backend: {})", results[0].verdict.backend), passed_workloads,
                     base::count_of(workloads, "workload"));
}

}  // namespace opsmith::daemon
