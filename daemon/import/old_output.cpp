#include "daemon/import/old_output.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/import/batch_report.hpp"
#include "daemon/reports/report_files.hpp"
#include "daemon/store/read_status.hpp"
#include "daemon/store/status_json.hpp"
#include "sandbox/operators/agent_task_files.hpp"

namespace opsmith::daemon {
namespace {

/// One builds while the other runs.
constexpr size_t kOldOperatorsADevice = 2;

std::string as_cell(const std::string& text) {
  static const RE2 kMarkup(R"([\\|<>\[\]`*&])");
  std::string cell = base::headline(text, 160);
  RE2::GlobalReplace(&cell, kMarkup, R"(\\\0)");
  return cell.empty() ? "-" : cell;
}

}  // namespace

OldOutput::OldOutput(fs::path folder, Plan& plan)
    : folder_(std::move(folder)), plan_(plan), output_(plan), warnings_(output_.take_warnings()) {
  std::map<std::string, StoredOperator> stored;
  for (const StoredOperator& op : output_.store().operators()) {
    if (op.result && op.result->origin != plan.origin) {
      throw base::Error("--output {} has a result for {} from {}; use another folder", plan.output.native(), op.name,
                        op.result->origin.describe());
    }
    stored[op.name] = op;
  }
  for (const PlannedOperator& op : plan.operators) {
    if (!is_judged(op, stored[op.key])) tasks_.push_back({op});
  }
  output_.store().register_tasks(plan, tasks_);
}

bool OldOutput::is_judged(const PlannedOperator& op, const StoredOperator& stored) {
  if (!stored.result || stored.result->verdict.status == sandbox::Status::infra_error) return false;
  const sandbox::Candidate judged = output_.store().candidate(stored.result->attempt, 1);
  if (judged.empty()) return false;
  // Its imported conversation would take the other's verdict.
  if (!fs::is_directory(folder_ / op.name) || judged != sandbox::read_candidate(folder_ / op.name))
    throw base::Error("--output {} has other sources for {}; use another folder", plan_.output.native(), op.name);
  const std::string flags = Criteria::of(stored.result->verdict).flags_unlike(plan_.criteria);
  if (!flags.empty()) warnings_.push_back(fmt::format("{} was judged with {}, so it is judged again", op.name, flags));
  return flags.empty() && stored.result->fingerprint == op.fingerprint();
}

void OldOutput::judge(const sandbox::Judge& judge, const sandbox::LeaseSource& leases, const std::stop_token& stop,
                      const std::function<void(const std::string&)>& on_verdict) {
  std::atomic<size_t> next = 0;
  std::vector<std::future<void>> threads(kOldOperatorsADevice * plan_.devices.size());
  for (std::future<void>& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (size_t i = next++; i < tasks_.size(); i = next++) on_verdict(judge_one(tasks_[i], judge, leases, stop));
    });
  }
  for (std::future<void>& thread : threads) thread.get();
}

std::string OldOutput::judge_one(const Task& task, const sandbox::Judge& judge, const sandbox::LeaseSource& leases,
                                 const std::stop_token& stop) {
  const PlannedOperator& op = task.op;
  const int64_t started_ms = base::now_ms();
  const sandbox::Judge::Judgement judgement =
      fs::is_directory(folder_ / op.name)
          ? judge.judge(op, folder_ / op.name, {sandbox::Seed::fresh}, leases, stop)
          : sandbox::Judge::Judgement{
                {}, judge.verdict(sandbox::Status::no_candidate, "the old output has no folder for it")};
  if (stop.stop_requested()) throw base::Stopped();
  Store& store = output_.store();
  Result result = output_.begin_attempt(task);
  if (judgement.verdict.passed())
    output_.recording().add(result.attempt, trajectories::Snapshot{trajectories::Snapshot::Kind::task,
                                                                   sandbox::agent_task_files(op), "", started_ms});
  store.add_round(result.attempt, 1, judgement, "was imported", true);
  result.verdict = judgement.verdict;
  result.best_round = result.rounds = 1;
  result.ended_ms = result.started_ms + base::now_ms() - started_ms;
  store.finish_attempt(op.key, result);
  if (const std::string failure = output_.publish(op.key); !failure.empty()) throw base::Error("{}", failure);
  return base::headline(fmt::format("{}: {}", op.name, name_of(result.verdict.status)));
}

OldOutput::Summary OldOutput::write_reports() {
  const base::FileLock alone = lock_folder(plan_.store_folder());
  const CampaignStatus status{.output = plan_.output,
                              .run = RunInfo::of(plan_),
                              .started_ms = output_.store().started_ms(),
                              .ended_ms = base::now_ms(),
                              .operators = read_operator_rows(output_.store(), {})};
  output_.store().save_latest_run(base::dump(run_json(status.run)));
  for (const ReportFile& file : kReportFiles) file.write(plan_, status);

  BatchReport report = BatchReport::of(folder_);
  Summary summary{"| Operator | The script's claim | The agent's claim | Verdict | Why |\n|---|---|---|---|---|\n"};
  size_t claimed = 0;
  size_t upheld = 0;
  size_t passed = 0;
  for (const PlannedOperator& op : plan_.operators) {
    const OperatorRow row{output_.store().find(op.key)};
    const sandbox::Verdict verdict =
        row.is_settled() ? row.result->verdict : sandbox::Verdict{sandbox::Status::no_candidate};
    const std::string& claim = report.claims[op.name];
    summary.table += fmt::format("| {} | {} | {} | {} | {} |\n", as_cell(op.name), as_cell(claim),
                                 as_cell(agents_own_claim(folder_ / op.name)), row.status(), as_cell(gist(verdict)));
    summary.is_spoiled |= verdict.status == sandbox::Status::infra_error;
    passed += verdict.passed() ? 1 : 0;
    claimed += base::contains(claim, "成功") ? 1 : 0;
    upheld += base::contains(claim, "成功") && verdict.passed() ? 1 : 0;
  }
  summary.all_passed = passed == plan_.operators.size();
  summary.table +=
      fmt::format("\n{} of {} passed (backend: {}).", passed, plan_.operators.size(), plan_.origin.backend);
  summary.table += claimed > 0
                       ? fmt::format(" The script claimed success for {}, and {} of those passed.\n", claimed, upheld)
                       : "\n";
  base::write_atomically(plan_.output / "import_report.md",
                         fmt::format("# Imported from {}\n\n{}", as_cell(folder_), summary.table));
  return summary;
}

}  // namespace opsmith::daemon
