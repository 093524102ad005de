#include "daemon/campaign/resume.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "daemon/campaign/selection.hpp"

namespace opsmith::daemon {
namespace {

/// A pass whose optimisation was cut off is not finished, but only another measurement may take its place.
void refuse_to_replace_a_measurement(const Plan& plan, const StoredOperator& known) {
  if (plan.measures_speed || plan.repeat == Plan::Repeat::all) return;
  for (const StoredSample& sample : known.samples) {
    if (sample.is_finished() || sample.is_superseded || !sample.result || !sample.result->verdict.speedup) continue;
    if (sample.result->origin.backend == plan.origin.backend) continue;
    throw base::Error(
        "--output {} has a kernel for {} that a card has timed, and this run has backend {}; use another folder, or "
        "--fresh",
        plan.output.native(), known.name, plan.origin.backend);
  }
}

/// Adds the operator's samples that are to run, and takes those that will not stand out of `known`.
void add_remaining(const Plan& plan, const PlannedOperator& op, bool is_named, StoredOperator& known,
                   Remaining& remaining) {
  if (!is_named || (known.cancelled && plan.keeps_cancelled)) return;
  refuse_to_replace_a_measurement(plan, known);
  const std::string fingerprint = op.fingerprint();  // Also proves that its files can be read.
  const bool has_passed = known.result && known.result->verdict.passed();
  const bool repeats = plan.repeat == Plan::Repeat::all || (plan.repeat == Plan::Repeat::failed && !has_passed);
  std::erase_if(known.samples, [&](const StoredSample& sample) {
    return !sample.is_finished() || plan.repeat == Plan::Repeat::all || (repeats && sample.number <= plan.samples);
  });
  if (std::erase_if(known.samples,
                    [&](const StoredSample& sample) { return sample.result->fingerprint != fingerprint; }) > 0) {
    remaining.warnings.push_back(op.key + " has changed since its result, so it runs again");
  }
  // A result from another backend, model or chip stays, so that the run is refused and does not replace it.
  const auto had_another_start = [&](const StoredSample& sample) {
    const Result& result = *sample.result;
    return !op.accepts_start(result.given_digest) && result.origin == plan.origin &&
           Criteria::of(result.verdict).matches(plan.criteria);
  };
  if (std::erase_if(known.samples, had_another_start) > 0) {
    remaining.warnings.push_back(op.key + " has a result that did not start from this kernel, so it runs again");
  }
  std::set<int> finished;
  for (const StoredSample& sample : known.samples) finished.insert(sample.number);
  for (int number = 1; number <= plan.samples; ++number) {
    if (!finished.contains(number)) remaining.to_run.push_back({op, number});
  }
}

/// Another rule or chip concerns only the plan's own operators. Other checks would make the folder's rates meaningless.
void refuse_other_criteria(const Plan& plan, const std::string& key, const Result& result, bool is_planned) {
  const Criteria theirs = Criteria::of(result.verdict);
  if (is_planned ? theirs.matches(plan.criteria) : theirs.checks == plan.criteria.checks) return;
  throw base::Error(
      "--output {0} has a result for {1} that was judged with {2}, and this run has {3}; go back to {2}, use another "
      "folder, or {4}",
      plan.output.native(), key, theirs.flags_unlike(plan.criteria), plan.criteria.flags_unlike(theirs),
      is_planned ? "--fresh" : "select that operator too, with --fresh");
}

void warn_of_other_criteria(const Plan& plan, const std::vector<StoredOperator>& stored, Remaining& remaining) {
  std::set<std::string_view> to_run;
  for (const Task& task : remaining.to_run) to_run.insert(task.op.key);
  std::map<std::string, std::vector<std::string>> by_flags;
  for (const StoredOperator& op : stored) {
    const std::string flags = op.result ? Criteria::of(op.result->verdict).flags_unlike(plan.criteria) : "";
    if (!flags.empty() && to_run.contains(op.name)) by_flags[flags].push_back(op.name);
  }
  for (const auto& [flags, names] : by_flags) {
    remaining.warnings.push_back(fmt::format("the results for {} were judged with {}, so they no longer count",
                                             base::headline(base::join(names, ", ")), flags));
  }
}

/// They keep the ids that they have in this output folder. New ones count on from the highest.
void number_the_unnumbered(Plan& plan, const std::vector<StoredOperator>& stored) {
  std::map<std::string, int> known;
  std::map<int, int> highest;  // By level.
  for (const StoredOperator& op : stored) highest[op.level] = std::max(highest[op.level], known[op.name] = op.id);
  for (const PlannedOperator& op : plan.operators) highest[op.level] = std::max(highest[op.level], op.id);
  for (PlannedOperator& op : plan.operators) {
    if (op.id == 0 && op.name == op.bare_name()) op.id = known.contains(op.key) ? known[op.key] : ++highest[op.level];
  }
  std::ranges::stable_sort(plan.operators, {}, [](const PlannedOperator& op) { return std::pair(op.level, op.id); });
}

}  // namespace

void assign_keys(Plan& plan, const std::vector<StoredOperator>& stored, const std::vector<Claim>& claims) {
  std::map<std::string, int> levels;
  for (const StoredOperator& known : stored) levels[known.name] = known.level;
  for (const Claim& claim : claims) levels.insert(claim.levels.begin(), claim.levels.end());
  for (PlannedOperator& op : plan.operators) {
    const std::string longer = fmt::format("level{}/{}", op.level, op.name);
    op.key =
        levels.contains(longer) || levels.try_emplace(op.name, op.level).first->second != op.level ? longer : op.name;
  }
  if (plan.has_given_operators) number_the_unnumbered(plan, stored);
}

Remaining find_remaining(const Plan& plan, const std::vector<StoredOperator>& stored) {
  std::map<std::string, StoredOperator> kept;
  for (const StoredOperator& known : stored) kept[known.name] = known;

  Remaining remaining;
  const std::set<std::string> named = find_operators(plan.operators, plan.retry_only);
  for (const PlannedOperator& op : plan.operators)
    add_remaining(plan, op, named.contains(op.key), kept[op.key], remaining);
  // So that a campaign that is cut short has one sample of each operator, and not all samples of a few.
  std::stable_sort(remaining.to_run.begin(), remaining.to_run.end(),
                   [](const Task& a, const Task& b) { return a.sample < b.sample; });

  std::set<std::string_view> planned;
  for (const PlannedOperator& op : plan.operators) planned.insert(op.key);
  IdList of_another_setup;
  for (const auto& [name, known] : kept) {
    for (const StoredSample& sample : known.samples) {
      if (!sample.is_finished()) continue;
      if (sample.result->origin != plan.origin) {
        throw base::Error("--output {} has a result for {} from {}, and this run has {}; use another folder, or {}",
                          plan.output.native(), name, sample.result->origin.describe(), plan.origin.describe(),
                          plan.repeat == Plan::Repeat::all ? "select that operator too" : "--fresh");
      }
      refuse_other_criteria(plan, name, *sample.result, planned.contains(name));
      if (sample.result->setup != base::digest({plan.setup})) of_another_setup.add({known.id, known.id});
    }
  }
  warn_of_other_criteria(plan, stored, remaining);
  if (of_another_setup.size() > 0) {
    remaining.warnings.push_back(fmt::format(
        "the results for {} stand, though they are from another --agent-command, --profile, --layout or --sampling; "
        "--fresh would replace them",
        base::headline(of_another_setup.to_string())));
  }
  return remaining;
}

}  // namespace opsmith::daemon
