// `cancel`, `pause`, `resume` and `retry`, which differ only in the order that they send.

#include "base/text.hpp"
#include "daemon/cli/campaigns/follower.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/service/running_coordinators.hpp"

namespace opsmith::daemon {
namespace {

std::vector<RunningCoordinators::Listed> addressees(const RunningCoordinators& coordinators, const Flags& flags,
                                                    const std::string& order) {
  const std::string name = flags.text("--output", flags.text("CAMPAIGN"));
  if (flags.has("--output") || flags.has("CAMPAIGN")) {
    std::vector<RunningCoordinators::Listed> found = coordinators.named(name, typed_path(name, "the campaign"));
    const auto has_nothing_to_resume = [](const RunningCoordinators::Listed& each) {
      return each.campaign.at("state") == "finished";
    };
    if (order == "resume" && !std::ranges::all_of(found, has_nothing_to_resume))
      std::erase_if(found, has_nothing_to_resume);
    if (!found.empty()) return found;
    throw base::Error("no campaign {} is running, or known to a daemon; {}", name,
                      order == "retry"    ? "run its command again with --retry-failed"
                      : order == "resume" ? "run its command again"
                                          : "see opsmith status");
  }
  std::vector<RunningCoordinators::Listed> all = coordinators.campaigns();
  if (all.size() > 1) std::erase_if(all, std::not_fn(&RunningCoordinators::Listed::is_live));
  if (all.size() == 1) return all;
  throw base::Error("{}; name one by its number or its output folder, as opsmith status lists them",
                    all.empty() ? "no campaign is running" : "several campaigns are running");
}

int deliver_order(const RunningCoordinators::Listed& to, Json order) {
  const int id = order["campaign"] = to.campaign.at("id");
  if (!to.is_live()) order["environment"] = sandbox::current_environment();
  std::optional<Follower> follower(*to.coordinator);
  const Json answer = to.coordinator->ask(order);
  if (const auto exit_code = answer.contains("is_starting") ? follower->await_acceptance() : std::nullopt)
    return *exit_code;
  Console().print(fmt::format("Campaign {}: {}", id, base::text_member(answer, "text")));
  return kExitDone;
}

int give_order(const std::string& name, const std::string& summary, Arguments arguments) {
  const bool takes_operators = name == "cancel" || name == "retry";
  Flags flags(name, summary);
  flags.value("CAMPAIGN", "", "Its number or its output folder; needless if there is only one");
  flags.value("--output", "DIR", "");
  if (takes_operators) {
    flags.value("--ids", "LIST", "Only these operators, such as 3,5-7");
    flags.value("--ops", "NAMES", "Only these, such as GELU,level2/3_Add");
  }
  if (name == "pause") flags.toggle("--now", "Also interrupt the running attempts, which go on after resume");
  if (!flags.parse(arguments)) return kExitDone;

  Json order{{"do", "order"}, {"order", name}, {"now", name == "pause" && flags.has("--now")}};
  std::vector<std::string> operators;
  for (const char* flag : {"--ids", "--ops"}) {
    // An empty list, from a script's unset variable, must not come to mean all.
    if (takes_operators && flags.has(flag)) operators.push_back(flags.required(flag));
  }
  order["operators"] = base::join(operators, ",");

  const RunningCoordinators coordinators;
  const std::vector<RunningCoordinators::Listed> campaigns = addressees(coordinators, flags, name);
  // Of the runs that share a folder, only one has an operator, so one that obeys is enough.
  int exit_code = INT_MAX;
  size_t refusals = 0;
  for (const RunningCoordinators::Listed& campaign : campaigns) {
    try {
      exit_code = std::min(exit_code, deliver_order(campaign, order));
    } catch (const base::Error&) {
      if (++refusals == campaigns.size()) throw;
    }
  }
  return exit_code;
}

}  // namespace

int cancel_command(Arguments arguments) {
  return give_order("cancel", "Ends a campaign, or some of its operators. What is finished stays.", arguments);
}

int pause_command(Arguments arguments) {
  return give_order("pause", "Has a campaign start no further attempt until it is resumed.", arguments);
}

int resume_command(Arguments arguments) {
  return give_order("resume", "Has a paused campaign go on, or starts one of the daemon's again.", arguments);
}

int retry_command(Arguments arguments) {
  return give_order("retry", "Runs a campaign's failed and cancelled operators again.", arguments);
}

}  // namespace opsmith::daemon
