#include "base/json.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/console.hpp"
#include "daemon/cli/judging/submission_flags.hpp"
#include "daemon/cli/judging/trace_flags.hpp"
#include "daemon/devices/local_leases.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/interruptible.hpp"
#include "daemon/setup/agent_options.hpp"
#include "daemon/setup/backends.hpp"
#include "sandbox/speed/estimate_summary.hpp"
#include "sandbox/speed/measured_profile.hpp"

namespace opsmith::daemon {
namespace {

std::string profile_text(sandbox::Verdict verdict) {
  const std::optional<sandbox::Estimate> estimate = std::exchange(verdict.estimate, std::nullopt);
  if (!estimate) return feedback(verdict) + describe_measured_profile(verdict);
  return (verdict.passed() ? feedback(verdict) : "Not checked: " + verdict.skips.at(0).message + '\n') +
         describe_profile(*estimate);
}

}  // namespace

int profile_command(Arguments arguments) {
  Flags flags("profile",
              "Judges one candidate, and shows where its time goes: estimated on the emulator, or measured on a card.");
  declare_submission_flags(flags);
  flags.value("--case", "N", "Only this test case, counting from 1");
  flags.value("--trace", "FILE", "On the emulator, write the largest case's timeline for Perfetto");
  flags.toggle("--json", "Print the verdict as JSON");
  flags.value("--npu", "ID", "The device to run on (0)");
  JudgeFlags::declare(flags, sandbox::Checks::benchmark);
  if (!flags.parse(arguments)) return kExitDone;

  const sandbox::Operator op = read_operator(flags);
  const sandbox::Solution solution = open_solution(read_solution_path(flags, op), op);
  const JudgeFlags judging = JudgeFlags::read(flags, sandbox::Checks::benchmark);
  const bool uses_cards = find_backend(judging.backend).uses_cards;
  if (uses_cards && flags.has("--trace"))
    throw base::Error("--trace: the timeline comes from the cost model; add --backend emulator");
  const fs::path trace = flags.has("--trace") ? file_to_write(flags.text("--trace"), "--trace", "trace.json") : "";
  // Fixed values, so that the estimate is the same on every run. A card times only fresh ones.
  const sandbox::Judge::Options options{
      .seed = uses_cards ? sandbox::Seed::fresh : sandbox::Seed::fixed,
      .only = flags.has("--case") ? std::vector<size_t>(1, flags.number("--case", 0, 1, sandbox::kMaxCases) - 1)
                                  : first_cases(sandbox::kMaxCases),
      .estimates_large_cases = true,
      .traces = !trace.empty()};
  Machine::Site site{JudgeFlags::read_devices(flags, judging.backend, "--npu"), files_with_keys()};
  site.secrets.push_back(op.file.parent_path());
  Machine machine(judging, site);
  warn_about_sandbox(machine);

  sandbox::Judge::Judgement judgement;
  const int interruption = run_interruptibly([&](const std::stop_token& stop) {
    judgement = machine.judge().judge(op, solution, options, local_leases(site.devices), stop);
  });
  if (interruption != 0) return exit_code_for_signal(interruption);
  const sandbox::Verdict& verdict = judgement.verdict;
  std::fputs((flags.has("--json") ? base::dump(to_json(verdict), 2) + '\n' : profile_text(verdict)).c_str(), stdout);
  if (!judgement.trace.empty()) base::write_atomically(trace, judgement.trace);
  return verdict.estimate ? kExitDone : exit_code_for(verdict);
}

}  // namespace opsmith::daemon
