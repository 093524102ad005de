#include "base/error.hpp"
#include "daemon/cli/campaigns/status_text.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/judging/judge_flags.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/service/running_coordinators.hpp"

namespace opsmith::daemon {
namespace {

void change_devices(const Flags& flags) {
  const std::string action = flags.choice("ACTION", {"add", "drain"});
  if (!flags.has("LIST")) throw base::Error("name the cards to {0}, as in opsmith devices {0} 2,3", action);
  const std::string backend = JudgeFlags::read_backend(flags);
  const std::vector<int> devices = JudgeFlags::read_devices(flags, backend, "LIST");
  RunningCoordinators().change_devices(backend, devices, action == "drain");
}

}  // namespace

int devices_command(Arguments arguments) {
  Flags flags("devices", "Lists the cards of your campaigns, or changes them while they run.");
  flags.value("ACTION", "", "add gives cards to every campaign; drain takes them away once their runs have ended");
  flags.value("LIST", "", "The cards, such as 2,3");
  flags.value("--backend", "NAME", "Of those cards: auto, cann or emulator");
  if (!flags.parse(arguments)) return kExitDone;
  if (flags.has("ACTION")) change_devices(flags);
  const RunningCoordinators coordinators;
  std::string text;
  for (const RunningCoordinators::Member& coordinator : coordinators.members())
    text += devices_text(coordinator.status.devices);
  fmt::print("{}", text.empty() ? "No card is in use.\n" : text);
  return kExitDone;
}

}  // namespace opsmith::daemon
