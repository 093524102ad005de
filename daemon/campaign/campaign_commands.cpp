// The part of a campaign that takes commands.

#include <csignal>

#include "base/text.hpp"
#include "daemon/campaign/campaign.hpp"
#include "daemon/campaign/selection.hpp"

namespace opsmith::daemon {

void Campaign::handle(const Message& message) {
  if (const auto* notice = message.as<messages::Notice>()) {
    notice->device < 0 ? announce(notice->text) : announce_for_device(notice->device, notice->text);
  } else if (const auto* added = message.as<messages::DeviceAdded>()) {
    scheduler_.allow_more(parts_.plan.jobs_for_an_added_device);
    announce_for_device(added->device, "added");
  } else if (const auto* forwarded = message.as<messages::ForwardedCommand>()) {
    messages::CommandAnswer answer{forwarded->from};
    try {
      answer.text = apply_command(forwarded->command);
    } catch (const base::Error& refusal) {
      answer = {forwarded->from, refusal.what(), true};
    }
    show_pause();
    send_progress();
    parts_.coordinator.send(answer);
  }
  advance();
}

std::string Campaign::apply_command(const messages::Command& command) {
  using messages::Action;
  if (command.action == Action::pause) return pause(command.at_once);
  if (command.action == Action::resume) {
    const size_t failed = parts_.agent_resources.gateway.pool().end_backoffs();
    if (std::exchange(is_paused_, false)) return "resumed";
    return failed > 0 ? "the next request tries " + base::count_of(failed, "failed endpoint") + " at once"
                      : "it was not paused";
  }
  const std::set<std::string> keys = find_operators(parts_.plan.operators, command.operators);
  if (command.action == Action::retry) return retry(keys, !command.operators.empty());
  if (command.operators.empty()) {
    halt(kHaltOfCancel);
    interrupt_all(SIGTERM);
  }
  return cancel(keys);
}

std::string Campaign::pause(bool at_once) {
  is_paused_ = true;
  for (auto& [job, running] : running_) {
    running.is_suspended |= at_once;
    if (at_once) running.attempt->interrupt();
  }
  if (running_.empty()) return "paused";
  return fmt::format("paused; {} {}", base::count_of(running_.size(), "attempt"),
                     at_once ? "will go on later" : "will be finished first");
}

std::string Campaign::cancel(const std::set<std::string>& keys) {
  std::set<std::string> unfinished;
  parts_.status.read([&](const CampaignStatus& status) {
    for (const std::string& key : keys) {
      if (const OperatorRow& row = status.operators[row_of_.at(key)]; row.due && !row.cancelled) unfinished.insert(key);
    }
  });
  scheduler_.drop_queued([&](Job job) { return keys.contains(tasks_[job].op.key); });
  for (auto& [job, running] : running_) {
    if (!keys.contains(tasks_[job].op.key)) continue;
    running.is_cancelled = true;
    running.attempt->interrupt();
  }
  parts_.output.store().cancel(unfinished);
  for (const std::string& key : unfinished) {
    reload_row(key);
    base::log(base::LogLevel::info, {.op = key}, "cancelled by the user");
  }
  std::string text = "cancelled " + base::count_of(unfinished.size(), "operator");
  announce(text);
  return text;
}

std::string Campaign::retry(const std::set<std::string>& keys, bool are_named) {
  if (is_ending_) throw base::Error("the campaign is stopping; retry when it has ended");
  std::set<std::pair<std::string, int>> under_way;
  for (const Job job : scheduler_.jobs()) under_way.emplace(tasks_[job].op.key, tasks_[job].sample);

  std::vector<Task> again;
  parts_.status.read([&](const CampaignStatus& status) {
    for (const PlannedOperator& op : parts_.plan.operators) {
      const OperatorRow& row = status.operators[row_of_.at(op.key)];
      const bool has_passed = row.result && row.result->verdict.passed();
      for (const StoredSample& sample : row.samples) {
        const bool is_wanted =
            keys.contains(op.key) && sample.number <= parts_.plan.samples && (!has_passed || sample.due);
        if (is_wanted && !under_way.contains({op.key, sample.number})) again.push_back({op, sample.number});
      }
    }
  });
  if (again.empty() && are_named) throw base::Error("nothing there has failed or been cancelled");
  parts_.output.store().make_due(again);
  for (const Task& task : again) {
    reload_row(task.op.key);
    base::log(base::LogLevel::info, {.op = task.op.key}, "queued again by the user");
    scheduler_.enqueue(tasks_.size());
    tasks_.push_back(task);
  }
  std::string text = fmt::format("queued {} again", base::count_of(again.size(), "attempt"));
  announce(text);
  return text;
}

}  // namespace opsmith::daemon
