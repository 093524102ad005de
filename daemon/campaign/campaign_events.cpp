// The part of a campaign that keeps the status, the terminal and the coordinator informed.

#include "daemon/campaign/campaign.hpp"

namespace opsmith::daemon {

std::string Campaign::label(Job job) const {
  const Task& task = tasks_[job];
  return parts_.plan.samples > 1 ? fmt::format("{} (sample {})", task.op.key, task.sample) : task.op.key;
}

AttemptEvents Campaign::events_for(Job job) {
  const std::string key = tasks_[job].op.key;
  return {
      .on_agent_started =
          [this, job](std::chrono::milliseconds used) {
            loop_.post([this, job, used] { scheduler_.start_clock(job, std::chrono::steady_clock::now() - used); });
          },
      .on_activity =
          [this, key](int round, const std::string& activity) {
            bool is_new_round = false;
            change_row(key, [&](OperatorRow& row) {
              is_new_round = std::exchange(row.round, round) != round;
              row.activity = activity;
            });
            if (is_new_round) reporter_.refresh();
          },
      .on_notice =
          [this, label = label(job)](int device, const std::string& text) {
            const std::string line = label + ": " + text;
            device < 0 ? announce(line) : announce_for_device(device, line);
          },
      .on_request_failure = [this, label = label(job)](const std::string& text) { parts_.print(label + ": " + text); },
      .on_spend = [this,
                   key](const agents::Spend& spend) { change_row(key, [&](OperatorRow& row) { row.spend += spend; }); },
      .on_pause =
          [this, job](const std::string& reason) {
            loop_.post([this, job, reason] { running_.at(job).pause = reason; });
          },
      .on_halt = [this](const std::string& reason) { loop_.post([this, reason] { halt(reason); }); },
  };
}

// Nothing else is needed to pause for a provider: attempts that wait keep their places.
void Campaign::show_pause() {
  agents::PoolStatus providers = parts_.agent_resources.gateway.pool().status();
  std::string reason = is_paused_ ? "by opsmith pause" : disk_trouble_;
  for (const auto& [job, running] : running_) {
    if (reason.empty()) reason = providers.pause.empty() ? running.pause : providers.pause;
  }
  if (is_ending_) reason.clear();
  bool has_changed = false;
  parts_.status.update([&](CampaignStatus& status) {
    has_changed = status.run.pause.empty() != reason.empty();
    status.run.pause = reason;
    status.run.endpoints = std::move(providers.endpoints);
  });
  if (!has_changed) return;
  if (!is_ending_) reason.empty() ? announce("resumed") : announce("paused: " + reason, base::LogLevel::warn);
  reporter_.refresh();
}

void Campaign::show_result(Job job, const Result& result, const StoredOperator& stored) {
  const base::LogScope scope({.op = stored.name, .attempt = result.attempt});
  const sandbox::Verdict& verdict = result.verdict;
  announce(fmt::format("{} {}: {} ({} s){}{}", verdict.passed() ? "✅" : "❌", label(job), name_of(verdict.status),
                       result.length_ms() / 1000, verdict.message.empty() ? "" : ": ", sandbox::gist(verdict)));
  if (stored.result && stored.result->attempt == result.attempt && stored.result->given_fate == GivenFate::kept)
    announce(label(job) + ": the given kernel stands, since no agent improved it");
  for (const StoredSample& sample : stored.samples) {
    if (sample.number != result.sample || sample.result->attempt == result.attempt) continue;
    announce(fmt::format("{}: its earlier {} stands", label(job), name_of(sample.result->verdict.status)));
  }
}

void Campaign::announce(const std::string& line, base::LogLevel level) const {
  base::log(level, "{}", line);
  parts_.print(line);
}

void Campaign::announce(Job job, const std::string& text, base::LogLevel level) const {
  const base::LogScope scope({.op = tasks_[job].op.key});
  announce(label(job) + ": " + text, level);
}

void Campaign::announce_for_device(int device, const std::string& line) const {
  const base::LogScope scope(device);
  announce(fmt::format("[NPU {}] {}", device, line));
  parts_.output.log_for_device(device, line);
}

void Campaign::change_row(const std::string& key, const std::function<void(OperatorRow&)>& change) {
  parts_.status.update([&](CampaignStatus& status) { change(status.operators[row_of_.at(key)]); });
}

StoredOperator Campaign::reload_row(const std::string& key) {
  StoredOperator stored = parts_.output.store().find(key);
  change_row(key, [&](OperatorRow& row) {
    const agents::Spend counted = row.spend;  // Another sample may be between the store and the status.
    static_cast<StoredOperator&>(row) = stored;
    row.spend = counted;
    if (row.running == 0) row = {stored, true};
  });
  reporter_.refresh();
  return stored;
}

void Campaign::send_progress() {
  CampaignProgress progress =
      parts_.status.read([this](const CampaignStatus& status) { return CampaignProgress::of(parts_.plan, status); });
  progress.attempts_running = static_cast<int>(running_.size());
  progress.attempts_queued = static_cast<int>(scheduler_.queued());
  const std::string text = base::dump(Json(progress));
  if (std::exchange(last_progress_, text) != text) parts_.coordinator.send(messages::ProgressUpdate{progress});
}

}  // namespace opsmith::daemon
