#include <algorithm>
#include <map>
#include <utility>

#include "base/error.hpp"
#include "base/json_object.hpp"
#include "base/text.hpp"
#include "daemon/export/export_job.hpp"
#include "daemon/rewards/reward.hpp"
#include "trajectories/export/rollouts.hpp"

namespace opsmith::daemon {
namespace {

struct Rollout {
  const StoreReader::Entry* entry;
  StoreReader::Outcome outcome;
  trajectories::Provenance origin;
};

class RolloutsExport {
 public:
  RolloutsExport(ExportJob& job, const RewardWeights& weights) : job_(job), weights_(weights) {}

  void run() {
    const std::vector<StoreReader::Entry> entries = job_.entries();
    for (auto entry = entries.begin(); entry != entries.end();) {
      std::map<std::vector<std::string>, std::vector<Rollout>> groups;
      for (const auto first = entry;
           entry != entries.end() && entry->level == first->level && entry->name == first->name; ++entry) {
        std::optional<StoreReader::Outcome> outcome = entry->reader->outcome(*entry);
        job_.filter.passes(outcome ? "" : "interrupted, imported or without a verdict");
        if (outcome) groups[outcome->conditions].push_back({&*entry, *outcome, entry->reader->provenance(*entry)});
      }
      for (auto& [conditions, group] : groups) add_group(group);
    }
    if (lacking_tokens_ > 0) {
      job_.warnings.push_back(
          fmt::format("{} lack some or all token ids; a campaign records them with --token-ids, from vLLM or SGLang",
                      fmt::format("{} of {}", lacking_tokens_, base::count_of(job_.folder.count(), "rollout"))));
    }
  }

 private:
  // All of a group or none, or its mean would depend on the filter.
  std::string against(const std::vector<Rollout>& group) {
    for (const Rollout& rollout : group) {
      trajectories::Provenance origin = rollout.origin;
      origin.given_kernel.clear();  // Failing to improve on it is an outcome like any other.
      for (const std::string& reason :
           {job_.filter.reject_by_origin(origin), job_.filter.reject_by_verdict(origin, false),
            job_.filter.reject_by_model(origin.model)}) {
        if (!reason.empty()) return reason;
      }
    }
    return "";
  }

  void add_group(std::vector<Rollout>& group) {
    if (!job_.filter.passes(against(group), group.size())) return;
    ++groups_;
    std::ranges::sort(group, {},
                      [](const Rollout& each) { return std::pair(each.outcome.sample, each.entry->attempt); });
    for (Rollout& rollout : group) add(rollout, group.size());
  }

  // Not by its outcome, which is a TIMEOUT for an agent that has left nothing. Without a round, the verdict is about
  // the operator's reference.
  std::optional<double> reward_of_attempt(const sandbox::Verdict& outcome,
                                          const std::vector<StoreReader::Step>& steps) const {
    std::optional<double> best;
    for (const StoreReader::Step& step : steps) {
      if (step.round) best = std::max(best, reward_of(step.verdict, weights_));
    }
    return reward_of(outcome, weights_) ? best : std::nullopt;
  }

  void add(Rollout& rollout, size_t group_size) {
    trajectories::Provenance& origin = rollout.origin;
    job_.redact(origin);
    const std::vector<StoreReader::Step> steps = rollout.entry->reader->steps(*rollout.entry);
    const OrderedJson reward = base::or_null(reward_of_attempt(rollout.outcome.verdict, steps));
    const trajectories::Placement placement = job_.filter.place(origin.operator_name);
    const OrderedJson place{
        {"group", groups_}, {"group_size", group_size}, {"sample", rollout.outcome.sample}, {"reward", reward}};
    OrderedJson about = to_json(origin);
    OrderedJson head = place;
    for (const char* name : {"operator", "level", "model", "status", "emulator_only"}) head[name] = about[name];
    head["verdict"] = redacted(rollout.outcome.verdict);
    head["tries"] = OrderedJson::array();
    for (const StoreReader::Step& step : steps) {
      head["tries"].push_back(
          {{"round", base::or_null(step.round)},
           {"case", base::or_null(step.case_number)},
           {"at_ms", step.at_ms},
           {"reward", base::or_null(step.case_number ? std::nullopt : reward_of(step.verdict, weights_))},
           {"verdict", redacted(step.verdict)}});
    }
    about.update(place);
    about["split"] = placement.split;
    job_.folder.add_line(placement.split + ".jsonl", rollout_row(head, redacted_traces(rollout)), about);
    job_.count(origin, placement);
  }

  OrderedJson redacted(const sandbox::Verdict& verdict) {
    std::string text = base::dump(to_json(verdict));
    job_.redact(text);
    return OrderedJson::parse(text);
  }

  std::vector<trajectories::Trace> redacted_traces(const Rollout& rollout) {
    std::vector<trajectories::Trace> traces = rollout.entry->reader->traces(*rollout.entry);
    bool lacks_tokens = traces.empty();
    for (trajectories::Trace& trace : traces) {
      lacks_tokens |= trace.replies_without_tokens > 0;
      const size_t secrets = job_.secrets;
      job_.redact(trace.sample);
      if (job_.secrets == secrets || trace.sequences.empty()) continue;
      job_.warn(fmt::format("{}{}, sample {}: its token ids are left out, since they spell a secret (--no-redact)",
                            rollout.origin.operator_name, trace.sample.suffix, rollout.outcome.sample));
      for (const trajectories::TokenSequence& sequence : std::exchange(trace.sequences, {}))
        trace.replies_without_tokens += sequence.replies.size();
    }
    lacking_tokens_ += lacks_tokens ? 1 : 0;
    return traces;
  }

  ExportJob& job_;
  const RewardWeights& weights_;
  size_t groups_ = 0;
  size_t lacking_tokens_ = 0;
};

}  // namespace

void export_rollouts(ExportJob& job, const RewardWeights& weights) {
  job.for_each_set([](const std::vector<fs::path>& files, const trajectories::Manifest&) {
    throw base::Error("--format rollouts needs campaigns' output folders, and {} is a training set's file",
                      files[0].native());
  });
  RolloutsExport(job, weights).run();
}

}  // namespace opsmith::daemon
