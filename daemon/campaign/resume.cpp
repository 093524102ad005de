#include "daemon/campaign/resume.hpp"

#include <map>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "daemon/campaign/id_list.hpp"

namespace opsmith::daemon {
namespace {

std::string describe(const Origin& origin) {
  return fmt::format("agent {}, model {}, backend {}", origin.agent, origin.model.empty() ? "(default)" : origin.model,
                     origin.backend);
}

// An attempt that the machine or the provider spoiled says nothing about the operator.
bool is_finished(const StoredOperator& stored) {
  return stored.is_settled() && stored.result->verdict.status != sandbox::Status::infra_error;
}

}  // namespace

Remaining find_remaining(const Plan& plan, const std::vector<StoredOperator>& stored) {
  std::map<std::string, const StoredOperator*> kept;
  for (const StoredOperator& known : stored) kept[known.name] = &known;

  Remaining remaining;
  for (const sandbox::Operator& op : plan.operators) {
    const std::string fingerprint = op.fingerprint();  // Also proves that its files can be read.
    const auto found = kept.find(op.name);
    if (found != kept.end()) {
      const StoredOperator& known = *found->second;
      if (known.level != plan.level) {
        throw base::Error("--output {} already has a {} of level {}; use another folder for level {}",
                          plan.output.native(), op.name, known.level, plan.level);
      }
      const bool repeated = !is_finished(known) || plan.repeat == Plan::Repeat::all ||
                            (plan.repeat == Plan::Repeat::failed && !known.result->verdict.passed());
      if (!repeated && known.result->fingerprint == fingerprint) continue;
      if (!repeated) remaining.warnings.push_back(op.name + " has changed since its result, so it runs again");
      kept.erase(found);
    }
    remaining.to_run.push_back(op);
  }

  IdList of_another_setup;
  for (const auto& [name, known] : kept) {
    if (!is_finished(*known)) continue;
    if (known->result->origin != plan.origin) {
      throw base::Error("--output {} has a result for {} from {}, and this run has {}; use another folder, or {}",
                        plan.output.native(), name, describe(known->result->origin), describe(plan.origin),
                        plan.repeat == Plan::Repeat::all ? "select that operator too" : "--fresh");
    }
    if (known->result->setup != base::digest({plan.setup})) of_another_setup.add({known->id, known->id});
  }
  if (of_another_setup.size() > 0) {
    remaining.warnings.push_back(
        fmt::format("the results for {} stand, though they are from another --agent-command, --profile or --layout; "
                    "--fresh would replace them",
                    base::headline(of_another_setup.to_string())));
  }
  return remaining;
}

}  // namespace opsmith::daemon
