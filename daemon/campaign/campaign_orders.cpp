// The part of a campaign that takes orders.

#include <csignal>

#include "base/text.hpp"
#include "daemon/campaign/campaign.hpp"
#include "daemon/campaign/selection.hpp"

namespace opsmith::daemon {

void Campaign::handle(const Json& message) {
  const std::string what = base::text_member(message, "do");
  const auto device = static_cast<int>(base::integer_member(message, "device"));
  if (what == "news" && !message.contains("device")) {
    parts_.tell(base::text_member(message, "text"));
  } else if (what == "news") {
    tell_of_device(device, base::text_member(message, "text"));
  } else if (what == "added") {
    scheduler_.allow_more(parts_.plan.jobs_for_an_added_device);
    tell_of_device(device, "added");
  } else if (what == "order") {
    Json answer{{"answers", message.at("number")}};
    try {
      answer["text"] = apply_order(message);
    } catch (const base::Error& refusal) {
      answer["error"] = refusal.what();
    }
    show_pause();
    send_summary();
    parts_.coordinator.tell({{"do", "answer"}, {"to", message.at("from")}, {"answer", answer}});
  }
  advance();
}

std::string Campaign::apply_order(const Json& order) {
  const std::string what = base::text_member(order, "order");
  const std::string words = base::text_member(order, "operators");
  if (what == "pause") return pause(base::member(order, "now") == true);
  if (what == "resume") return std::exchange(is_paused_, false) ? "resumed" : "it was not paused";
  const std::set<std::string> keys = find_operators(parts_.plan.operators, words);
  if (what == "retry") return retry(keys, !words.empty());
  if (what != "cancel") throw base::Error("'{}' is not an order", base::headline(what));
  if (words.empty()) {
    halt("it was cancelled");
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
  parts_.campaign_status.read([&](const CampaignStatus& campaign_status) {
    for (const std::string& key : keys) {
      if (const OperatorRow& row = campaign_status.operators[row_of_.at(key)]; row.due && !row.cancelled)
        unfinished.insert(key);
    }
  });
  scheduler_.drop_queued([&](Job job) { return keys.contains(tasks_[job].op.key); });
  for (auto& [job, running] : running_) {
    if (!keys.contains(tasks_[job].op.key)) continue;
    running.is_cancelled = true;
    running.attempt->interrupt();
  }
  parts_.output.store().cancel(unfinished);
  for (const std::string& key : unfinished) reload_row(key);
  std::string text = "cancelled " + base::count_of(unfinished.size(), "operator");
  parts_.tell(text);
  return text;
}

std::string Campaign::retry(const std::set<std::string>& keys, bool are_named) {
  if (is_ending_) throw base::Error("the campaign is stopping; retry when it has ended");
  std::set<std::pair<std::string, int>> under_way;
  for (const Job job : scheduler_.jobs()) under_way.emplace(tasks_[job].op.key, tasks_[job].sample);

  std::vector<Task> again;
  parts_.campaign_status.read([&](const CampaignStatus& campaign_status) {
    for (const PlannedOperator& op : parts_.plan.operators) {
      const OperatorRow& row = campaign_status.operators[row_of_.at(op.key)];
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
    scheduler_.enqueue(tasks_.size());
    tasks_.push_back(task);
  }
  std::string text = fmt::format("queued {} again", base::count_of(again.size(), "attempt"));
  parts_.tell(text);
  return text;
}

}  // namespace opsmith::daemon
