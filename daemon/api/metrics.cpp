#include "daemon/api/metrics.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "daemon/rewards/reward_service.hpp"

namespace opsmith::daemon {
namespace {

std::string label(const char* name, const Json& value) {
  std::string text = base::printable(value.is_string() ? value.get<std::string>() : value.dump());
  for (const auto& [from, to] : {std::pair{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}})
    text = base::replace_all(text, from, to);
  return fmt::format("{}=\"{}\"", name, text);
}

class Exposition {
 public:
  void add(const std::string& name, const char* help, const std::vector<std::string>& labels, const Json& value) {
    std::string& family = families_[name];
    if (family.empty()) {
      family = fmt::format("# HELP opsmith_{0} {1}\n# TYPE opsmith_{0} {2}\n", name, help,
                           name.ends_with("_total") ? "counter" : "gauge");
    }
    family += fmt::format("opsmith_{}{} {}\n", name, labels.empty() ? "" : "{" + base::join(labels, ",") + "}",
                          value.is_number() ? value.dump()
                          : value == true   ? "1"
                                            : "0");
  }

  std::string text() const {
    std::string all;
    for (const auto& [name, family] : families_) all += family;
    return all;
  }

 private:
  std::map<std::string, std::string> families_;
};

void add_spend(Exposition& out, const Json& campaign) {
  const std::string id = label("campaign", campaign.at("id"));
  const Json& spend = base::member(campaign.at("summary"), "spend");
  out.add("tokens_total", "Tokens spent in an output folder, under its first campaign.", {id},
          base::member(spend, "tokens"));
  out.add("turns_total", "Replies of the model in an output folder, under its first campaign.", {id},
          base::member(spend, "turns"));
  out.add("cost_total", "Money spent in an output folder, under its first campaign.", {id},
          base::member(spend, "cost"));
}

void add_campaign(Exposition& out, const Json& campaign, bool shares_its_folder) {
  const std::string id = label("campaign", campaign.at("id"));
  std::vector<std::string> facts{id};
  for (const char* key : {"output", "state", "backend", "model"}) facts.push_back(label(key, campaign.at(key)));
  out.add("campaign_info", "A campaign's folder, state, backend and model.", facts, 1);
  out.add("alerts", "Matters that need a person.", {id}, campaign.at("alerts").size());
  const Json& summary = base::member(campaign, shares_its_folder ? "own_summary" : "summary");
  for (const char* state : {"passed", "failed", "running", "pending", "cancelled"})
    out.add("operators", "Operators in each state.", {id, label("state", state)}, base::member(summary, state));
  for (const Json& endpoint : campaign.at("endpoints")) {
    const std::vector<std::string> which{id, label("endpoint", base::member(endpoint, "name"))};
    out.add("endpoint_up", "Whether an endpoint works.", which, base::member(endpoint, "fault").is_null());
    out.add("endpoint_requests_in_flight", "Requests under way.", which, base::member(endpoint, "in_flight"));
  }
}

void add_rewards(Exposition& out, const JudgementQueue::Counts& counts) {
  int64_t judged = 0;
  for (const auto& [status, count] : counts.judged) {
    out.add("judgements_total", "Candidates judged for a reward.", {label("status", status)}, count);
    judged += count;
  }
  out.add("judgements_unscored_total", "Those whose reward is null.", {}, counts.unscored);
  out.add("judgements_unscored_ratio", "Their share of all that were judged.", {},
          static_cast<double>(counts.unscored) / static_cast<double>(std::max<int64_t>(judged, 1)));
  out.add("judgement_retries_total", "Times that one was judged again, for the machine's trouble.", {}, counts.retries);
  out.add("judgements_queued", "Candidates that wait to be judged.", {}, counts.queued);
  out.add("judgements_running", "Candidates that are being judged.", {}, counts.running);
  out.add("judgement_requests_total", "Requests for a reward that were taken.", {}, counts.requests);
  out.add("judgement_requests_shared_total", "Those that took an equal one's judgement.", {}, counts.shared);
  out.add("judgement_requests_refused_total", "Requests that found the queue full.", {}, counts.refused);
}

}  // namespace

std::string metrics_text(const Catalog::Snapshot& snapshot, const RewardService* rewards) {
  Exposition out;
  if (rewards != nullptr) add_rewards(out, rewards->queue.counts());
  // Spending is a folder's, and a sum over the campaigns must count it once.
  std::set<fs::path> folders;
  for (const Catalog::Entry& entry : snapshot.entries) {
    add_campaign(out, entry.campaign,
                 std::ranges::count(snapshot.entries, entry.output(), &Catalog::Entry::output) > 1);
    if (folders.insert(entry.output()).second) add_spend(out, entry.campaign);
  }
  for (const DeviceStatus& device : snapshot.devices) {
    const std::vector<std::string> which{label("device", device.id), label("backend", device.backend)};
    out.add("device_leased", "Whether a card is held.", which, device.holder.has_value());
    out.add("device_quarantined", "Whether a card is unhealthy.", which, device.health_problem.has_value());
    out.add("device_leases_total", "Leases of a card.", which, device.leases);
    out.add("device_busy_seconds_total", "Time for which a card has been held.", which, device.busy_seconds);
  }
  out.add("lease_requests_waiting", "Runs that wait for a card.", {}, snapshot.waiting);
  return out.text();
}

}  // namespace opsmith::daemon
