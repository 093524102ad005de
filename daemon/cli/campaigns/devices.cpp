#include "base/error.hpp"
#include "daemon/cli/campaigns/status_text.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/judging/judge_flags.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/service/running_coordinators.hpp"

namespace opsmith::daemon {
namespace {

bool lends(const RunningCoordinators::Member& coordinator, const std::string& backend) {
  const auto is_of_it = [&](const Json& device) { return device.at("backend") == backend; };
  return coordinator.is_daemon || std::ranges::any_of(coordinator.status.at("devices"), is_of_it);
}

/// The cards may be in the tables of several coordinators, so none of those can check the whole list.
void require_in_a_table(const RunningCoordinators& coordinators, const std::string& backend,
                        const std::vector<int>& devices) {
  for (const int device : devices) {
    const auto is_it = [&](const Json& row) { return row.at("backend") == backend && row.at("id") == device; };
    const auto has_it = [&](const RunningCoordinators::Member& coordinator) {
      return std::ranges::any_of(coordinator.status.at("devices"), is_it);
    };
    if (std::ranges::none_of(coordinators.members(), has_it))
      throw base::Error("NPU {} is not in the table, so none was drained; see opsmith devices", device);
  }
}

void change_devices(const RunningCoordinators& coordinators, const Flags& flags) {
  const std::string order = flags.choice("ACTION", {"add", "drain"});
  if (!flags.has("LIST")) throw base::Error("name the cards to {0}, as in opsmith devices {0} 2,3", order);
  const JudgeFlags machine{.backend = JudgeFlags::read_backend(flags)};
  const std::vector<int> devices = machine.read_devices(flags, "LIST");
  const bool is_lent = std::ranges::any_of(
      coordinators.members(), [&](const auto& coordinator) { return lends(coordinator, machine.backend); });
  if (order == "drain" && is_lent) require_in_a_table(coordinators, machine.backend, devices);
  for (const int device : devices) {
    std::string refusal = "no daemon or campaign is running with the backend " + machine.backend;
    bool is_done = false;
    for (const RunningCoordinators::Member& coordinator : coordinators.members()) {
      if (!lends(coordinator, machine.backend)) continue;
      try {
        coordinator.client->ask(
            {{"do", "devices"}, {"order", order}, {"backend", machine.backend}, {"devices", {device}}});
        is_done = true;
      } catch (const base::Error& failure) {
        refusal = failure.what();
      }
    }
    if (!is_done) throw base::Error("{}", refusal);
  }
}

}  // namespace

int devices_command(Arguments arguments) {
  Flags flags("devices", "Lists the cards of your campaigns, or changes them while they run.");
  flags.value("ACTION", "", "add gives cards to every campaign; drain takes them away once their runs have ended");
  flags.value("LIST", "", "The cards, such as 2,3");
  flags.value("--backend", "NAME", "Of those cards: auto, cann or emulator");
  if (!flags.parse(arguments)) return kExitDone;
  if (flags.has("ACTION")) change_devices(RunningCoordinators(), flags);
  const RunningCoordinators coordinators;
  std::string text;
  for (const RunningCoordinators::Member& coordinator : coordinators.members())
    text += devices_text(coordinator.status.at("devices"));
  fmt::print("{}", text.empty() ? "No card is in use.\n" : text);
  return kExitDone;
}

}  // namespace opsmith::daemon
