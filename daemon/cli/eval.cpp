#include "base/json.hpp"
#include "daemon/cli/agent_flags.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/machine.hpp"
#include "daemon/cli/one_device.hpp"
#include "daemon/exit_codes.hpp"

namespace opsmith::daemon {

int eval_command(Arguments arguments) {
  Flags flags("eval", "Builds one candidate from its sources and compares it with an operator's reference.");
  flags.value("OPERATOR", "level1/3_Add.py", "The operator's .py file");
  flags.value("--solution", "DIR", "A folder with model_new_ascendc.py and kernel/");
  flags.value("--npu", "ID", "The device to run on (0)");
  JudgeFlags::declare(flags);
  flags.toggle("--json", "Print the verdict as JSON");
  if (!flags.parse(arguments)) return kExitDone;

  const sandbox::Operator op = sandbox::open_operator(flags.required("OPERATOR"));
  const fs::path solution = typed_path(flags.required("--solution"), "--solution");
  if (!fs::is_directory(solution)) {
    throw base::Error("--solution {} is not a folder; give the one that holds {}", solution.native(),
                      sandbox::kModelFile);
  }
  const JudgeFlags judging = JudgeFlags::read(flags);
  Machine::Site site{judging.read_devices(flags, "--npu"), files_with_keys()};
  site.secrets.push_back(op.file.parent_path());
  Machine machine(judging, site);
  if (machine.workshop().jail->name() != "bwrap") complain("Sandbox: " + machine.sandbox_choice());
  for (const std::string& warning : machine.warnings()) complain("warning: " + warning);

  sandbox::Verdict verdict;
  const int interruption = run_interruptibly([&](const std::stop_token& stop) {
    verdict = machine.judge().judge(op, solution, sandbox::Seed::fresh, leases_of(site.devices[0]), stop).verdict;
  });
  if (interruption != 0) return exit_code_for_signal(interruption);
  std::fputs((flags.has("--json") ? base::dump(to_json(verdict), 2) + '\n' : feedback(verdict)).c_str(), stdout);
  return exit_code_for(verdict);
}

}  // namespace opsmith::daemon
