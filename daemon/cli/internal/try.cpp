#include "agents/gateway/gateway_client.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/exit_codes.hpp"

namespace opsmith::daemon {

int try_command(Arguments arguments) {
  Flags flags("try", "Builds the candidate in the agent's workspace, runs its cases, and prints the feedback.");
  flags.value("--case", "N", "Run only this case, numbered as in the feedback");
  flags.value("--language", "NAME", "ascendc or triton; it must be the campaign's, which is the default");
  flags.toggle("--json", "Print the verdict as JSON");
  if (!flags.parse(arguments)) return kExitDone;
  const std::string language = base::environment_variable("OPSMITH_LANGUAGE");
  if (flags.has("--language") && flags.choice("--language", {"ascendc", "triton"}) != language && !language.empty())
    throw base::Error("--language {}: this campaign's language is {}; leave the flag out", flags.text("--language"),
                      language);
  agents::TryRequest request;
  if (flags.has("--case")) request.case_number = flags.number("--case", 1, 1, 1'000'000);
  const agents::TryAnswer answer = agents::request_try(request);
  if (answer.verdict.empty()) throw base::Error("{}", answer.feedback);
  fmt::print("{}", flags.has("--json") ? answer.verdict + '\n' : answer.feedback);
  return answer.exit_code;
}

}  // namespace opsmith::daemon
