// `cancel`, `pause`, `resume` and `retry`, which differ only in the action that they send.

#include "base/text.hpp"
#include "daemon/cli/campaigns/follower.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/service/running_coordinators.hpp"

namespace opsmith::daemon {
namespace {

std::vector<RunningCoordinators::Listed> addressees(const RunningCoordinators& coordinators, const Flags& flags,
                                                    const std::string& action) {
  const std::string name = flags.text("--output", flags.text("CAMPAIGN"));
  if (flags.has("--output") || flags.has("CAMPAIGN")) {
    std::vector<RunningCoordinators::Listed> found = coordinators.named(name, typed_path(name, "the campaign"));
    const auto has_nothing_to_resume = [](const RunningCoordinators::Listed& each) {
      return each.state == CampaignState::finished;
    };
    if (action == "resume" && !std::ranges::all_of(found, has_nothing_to_resume))
      std::erase_if(found, has_nothing_to_resume);
    if (!found.empty()) return found;
    throw base::Error("no campaign {} is running, or known to a daemon; {}", name,
                      action == "retry"    ? "run its command again with --retry-failed"
                      : action == "resume" ? "run its command again"
                                           : "see opsmith status");
  }
  std::vector<RunningCoordinators::Listed> all = coordinators.campaigns();
  if (all.size() > 1) std::erase_if(all, std::not_fn(&RunningCoordinators::Listed::is_live));
  if (all.size() == 1) return all;
  throw base::Error("{}; name one by its number or its output folder, as opsmith status lists them",
                    all.empty() ? "no campaign is running" : "several campaigns are running");
}

int deliver_command(const RunningCoordinators::Listed& to, messages::Command command) {
  command.campaign = to.id;
  if (!to.is_live()) command.environment = sandbox::current_environment();
  Follower follower(*to.coordinator);
  const messages::CommandResult result = to.coordinator->ask(command);
  if (const auto exit_code = result.is_starting ? follower.await_acceptance() : std::nullopt) return *exit_code;
  Console().print(fmt::format("Campaign {}: {}", to.id, result.text));
  return kExitDone;
}

int control_campaign(const std::string& name, const std::string& summary, Arguments arguments) {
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

  std::vector<std::string> operators;
  for (const char* flag : {"--ids", "--ops"}) {
    // An empty list, from a script's unset variable, must not come to mean all.
    if (takes_operators && flags.has(flag)) operators.push_back(flags.required(flag));
  }
  const messages::Command command{.action = messages::parse_action(name),
                                  .operators = base::join(operators, ","),
                                  .at_once = name == "pause" && flags.has("--now")};

  const RunningCoordinators coordinators;
  const std::vector<RunningCoordinators::Listed> campaigns = addressees(coordinators, flags, name);
  // Of the runs that share a folder, only one has an operator, so one that accepts it is enough.
  int exit_code = INT_MAX;
  size_t refusals = 0;
  for (const RunningCoordinators::Listed& campaign : campaigns) {
    try {
      exit_code = std::min(exit_code, deliver_command(campaign, command));
    } catch (const base::Error&) {
      if (++refusals == campaigns.size()) throw;
    }
  }
  return exit_code;
}

}  // namespace

int cancel_command(Arguments arguments) {
  return control_campaign("cancel", "Ends a campaign, or some of its operators. What is finished stays.", arguments);
}

int pause_command(Arguments arguments) {
  return control_campaign("pause", "Has a campaign start no further attempt until it is resumed.", arguments);
}

int resume_command(Arguments arguments) {
  return control_campaign("resume", "Has a paused campaign go on, or starts one of the daemon's again.", arguments);
}

int retry_command(Arguments arguments) {
  return control_campaign("retry", "Runs a campaign's failed and cancelled operators again.", arguments);
}

}  // namespace opsmith::daemon
