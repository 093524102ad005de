#include "agents/gateway/gateway_client.hpp"
#include "agents/loop/loop.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/exit_codes.hpp"

namespace opsmith::daemon {

int agent_command(Arguments arguments) {
  Flags flags("agent", "The built-in agent. opsmith run --agent anthropic or openai starts it, in a jail.");
  flags.value("--model", "NAME", "The model to ask");
  flags.value("--session", "ID", "The conversation to start or to go on with");
  flags.value("--config-dir", "DIR", "Holds CLAUDE.md, skills/ and the conversation");
  flags.value("--prompt", "TEXT", "The next user message");
  flags.toggle("--text-mode", "Offer no tools; write the answer's code blocks as files");
  if (!flags.parse(arguments)) return kExitDone;
  agents::post_to_gateway("/");  // Throws outside a jail, where the model's commands must never run.
  agents::run_loop({flags.required("--model"), flags.required("--session"), flags.required("--config-dir"),
                    flags.required("--prompt"), flags.has("--text-mode")});
  return kExitDone;
}

}  // namespace opsmith::daemon
