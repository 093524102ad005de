#include "agents/gateway/gateway_client.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/exit_codes.hpp"

namespace opsmith::daemon {

int try_command(Arguments arguments) {
  Flags flags("try", "Builds the candidate in the agent's workspace, runs its cases, and prints the feedback.");
  if (!flags.parse(arguments)) return kExitDone;
  const agents::TryAnswer answer = agents::request_try();
  std::fputs(answer.feedback.c_str(), stdout);
  return answer.exit_code;
}

}  // namespace opsmith::daemon
