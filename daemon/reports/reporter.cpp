#include "daemon/reports/reporter.hpp"

#include <algorithm>

#include "base/time.hpp"
#include "daemon/reports/reports.hpp"
#include "daemon/store/claims.hpp"
#include "daemon/store/failure_of.hpp"

namespace opsmith::daemon {

Reporter::Reporter(const Plan& plan, SharedStatus& campaign_status, OutputFolder& output,
                   std::function<void(const std::string&)> tell)
    : plan_(plan), campaign_status_(campaign_status), output_(output), tell_(std::move(tell)) {}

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
  write();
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

void Reporter::write() {
  CampaignStatus campaign_status = campaign_status_.snapshot();
  publish_results();
  note("the reports", failure_of([&] { write_reports(std::move(campaign_status)); }));
  if (!failures_.empty()) refresh();  // All is derived from the store, so nothing is lost meanwhile.
}

void Reporter::write_reports(CampaignStatus campaign_status) {
  const base::FileLock alone = lock_folder(plan_.store_folder());
  const bool was_alone = std::exchange(is_alone_, living_claims(plan_.store_folder()).size() <= 1);
  if (output_.store().has_changed_elsewhere() || !is_alone_ || !was_alone) read_other_runs();
  if (others_) {
    std::erase_if(campaign_status.operators, [](const OperatorRow& row) { return !row.selected; });
    campaign_status.operators.insert(campaign_status.operators.end(), others_->begin(), others_->end());
    std::ranges::sort(campaign_status.operators, {},
                      [](const OperatorRow& row) { return std::tie(row.level, row.id, row.name); });
  }
  if (!is_alone_) campaign_status.ended_ms = 0;
  // results.json comes last, so that it can name the others' failures.
  for (const ReportFile& report : kReportFiles) {
    campaign_status.unwritten = campaign_status_.read([](const CampaignStatus& now) { return now.unwritten; });
    note(report.name, failure_of([&] { write_report_file(report, plan_, campaign_status); }));
  }
}

void Reporter::note(const std::string& what, const std::string& failure) {
  if (failure.empty() == !failures_.contains(what)) return;
  if (failure.empty()) {
    failures_.erase(what);
    refresh();
  } else {
    const bool is_known = std::ranges::any_of(failures_, [&](const auto& other) { return other.second == failure; });
    if (!is_known) tell_(fmt::format("warning: {}. The store has it all, and the write is tried again", failure));
    failures_[what] = failure;
  }
  campaign_status_.update([&](CampaignStatus& campaign_status) {
    campaign_status.unwritten = failures_.empty() ? "" : failures_.begin()->second;
  });
}

void Reporter::publish_results() {
  std::set<std::string> keys = output_.unpublished();
  {
    const std::scoped_lock lock(mutex_);
    keys.merge(std::exchange(to_publish_, {}));
  }
  for (const std::string& key : keys) note(key, output_.publish(key));
  for (const std::string& warning : output_.take_warnings()) tell_("warning: " + warning);
}

void Reporter::read_other_runs() {
  std::set<std::string> mine;
  for (const PlannedOperator& op : plan_.operators) mine.insert(op.key);
  const std::vector<Claim> claims = living_claims(plan_.store_folder());
  const std::multimap<std::string, int64_t> open = output_.store().open_attempts();
  others_.emplace();
  for (const StoredOperator& stored : output_.store().operators()) {
    if (mine.contains(stored.name)) continue;
    OperatorRow& row = others_->emplace_back(OperatorRow{stored});
    const bool is_claimed =
        std::ranges::any_of(claims, [&](const Claim& claim) { return claim.levels.contains(row.name); });
    if (!is_claimed || !open.contains(row.name)) continue;
    row.running = static_cast<int>(open.count(row.name));
    row.running_since_ms = open.find(row.name)->second;
  }
}

}  // namespace opsmith::daemon
