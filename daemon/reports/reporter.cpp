#include "daemon/reports/reporter.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/time.hpp"
#include "daemon/reports/cann_bench_score.hpp"
#include "daemon/reports/report_files.hpp"
#include "daemon/store/failure_of.hpp"
#include "daemon/store/read_status.hpp"
#include "daemon/store/status_json.hpp"
#include "daemon/web/page.hpp"

namespace opsmith::daemon {

Reporter::Reporter(const Plan& plan, SharedStatus& status, OutputFolder& output,
                   std::function<void(const std::string&)> warn)
    : plan_(plan), status_(status), output_(output), warn_(std::move(warn)) {}

void Reporter::start() {
  write();
  writing_ = std::jthread([this](const std::stop_token& stop) { keep_writing(stop); });
}

void Reporter::refresh() {
  const std::scoped_lock lock(mutex_);
  is_stale_ = true;
  changed_.notify_one();
}

void Reporter::publish(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  to_publish_.insert(key);
  is_stale_ = true;
  changed_.notify_one();
}

void Reporter::finish() {
  writing_ = {};
  write(true);
}

void Reporter::keep_writing(const std::stop_token& stop) {
  using namespace std::chrono;
  const auto processor_time = [] {
    timespec time = {};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return duration_cast<milliseconds>(seconds(time.tv_sec) + nanoseconds(time.tv_nsec));
  };
  for (milliseconds rest(0); base::sleep_for(rest, stop);) {
    {
      std::unique_lock lock(mutex_);
      if (!changed_.wait(lock, stop, [this] { return std::exchange(is_stale_, false); })) return;
    }
    const milliseconds before = processor_time();
    write();
    rest = std::max(9 * (processor_time() - before), milliseconds(failures_.empty() ? 0 : 1000));
  }
}

void Reporter::write(bool is_last) {
  CampaignStatus status = status_.snapshot();
  publish_results();
  note("the reports", failure_of([&] { write_reports(std::move(status), is_last); }));
  if (!failures_.empty()) refresh();  // All is derived from the store, so nothing is lost meanwhile.
}

void Reporter::write_reports(CampaignStatus status, bool is_last) {
  const base::FileLock alone = lock_folder(plan_.store_folder());
  add_other_runs(status);
  const auto write_one = [&](const char* name, const std::function<void()>& step) {
    status.run.unwritten = status_.read([](const CampaignStatus& now) { return now.run.unwritten; });
    note(name, failure_of(step));
  };
  if (is_last) {
    status.state = status.state_at_rest();
    write_one(kReportFile, [&] { base::write_atomically(plan_.output / kReportFile, report_page(status)); });
  }
  write_one(kCannBenchScoreFile, [&] {
    const CannBenchScore score = CannBenchScore::of(plan_, status);
    const fs::path file = plan_.output / kCannBenchScoreFile;
    if (!score.operators.empty() || fs::exists(file)) base::write_atomically(file, base::dump(score.json(), 2) + '\n');
  });
  for (const ReportFile& report : kReportFiles) write_one(report.name, [&] { report.write(plan_, status); });
  write_one("the run", [&] { output_.store().save_latest_run(base::dump(run_json(status.run))); });
}

void Reporter::note(const std::string& what, const std::string& failure) {
  if (failure.empty() == !failures_.contains(what)) return;
  if (failure.empty()) {
    failures_.erase(what);
    refresh();
  } else {
    const bool is_known = std::ranges::any_of(failures_, [&](const auto& other) { return other.second == failure; });
    if (!is_known) warn_(fmt::format("{}. The store has it all, and the write is tried again", failure));
    failures_[what] = failure;
  }
  status_.update(
      [&](CampaignStatus& status) { status.run.unwritten = failures_.empty() ? "" : failures_.begin()->second; });
}

void Reporter::publish_results() {
  std::set<std::string> keys = output_.unpublished();
  {
    const std::scoped_lock lock(mutex_);
    keys.merge(std::exchange(to_publish_, {}));
  }
  for (const std::string& key : keys) {
    const base::LogScope scope({.op = key});
    note(key, output_.publish(key));
    for (const std::string& warning : output_.take_warnings()) warn_(warning);
  }
}

void Reporter::add_other_runs(CampaignStatus& status) {
  const std::vector<Claim> living = living_claims(plan_.store_folder());
  const bool was_alone = std::exchange(is_alone_, living.size() <= 1);
  if (output_.store().has_changed_elsewhere() || !is_alone_ || !was_alone) {
    std::set<std::string> mine;
    for (const PlannedOperator& op : plan_.operators) mine.insert(op.key);
    others_ = read_operator_rows(output_.store(), living);
    std::erase_if(*others_, [&](const OperatorRow& row) { return mine.contains(row.name); });
  }
  if (!is_alone_) status.ended_ms = 0;
  if (!others_) return;
  std::erase_if(status.operators, [](const OperatorRow& row) { return !row.selected; });
  status.operators.insert(status.operators.end(), others_->begin(), others_->end());
  std::ranges::sort(status.operators, {}, [](const OperatorRow& row) { return std::tie(row.level, row.id, row.name); });
}

}  // namespace opsmith::daemon
