#include "base/text.hpp"
#include "daemon/cli/campaigns/agent_flags.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/judging/judge_flags.hpp"
#include "daemon/doctor/all_checks.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/interruptible.hpp"
#include "daemon/setup/backends.hpp"
#include "sandbox/cann/cards.hpp"

namespace opsmith::daemon {
namespace {

void print_check(const DoctorReport::Check& check) {
  const std::string text = check.advice.empty() ? check.detail : check.detail + "\nWhat to do: " + check.advice;
  fmt::print("{:8}{}: {}\n", check.status, check.name, base::replace_all(base::printable(text), "\n", "\n        "));
  std::fflush(stdout);
}

}  // namespace

int doctor_command(Arguments arguments) {
  Flags flags("doctor",
              "Checks Python, toolkit, provider, sandbox and agent, then a small kernel in each layout on each card.");
  flags.value("--npu-list", "LIST", "The devices to check (all)");
  AgentFlags::declare(flags);
  JudgeFlags::declare(flags, sandbox::Checks::benchmark);
  flags.toggle("--fault", "Also make a kernel fault, and one hang for a minute, on each card");
  flags.toggle("--json", "Print a report to attach to a bug; it holds no key");
  if (!flags.parse(arguments)) return kExitDone;

  const JudgeFlags judging = JudgeFlags::read(flags, sandbox::Checks::benchmark);
  const AgentFlags agent = AgentFlags::read(flags);
  std::vector<int> devices = JudgeFlags::read_devices(flags, judging.backend, "--npu-list");
  if (find_backend(judging.backend).uses_cards && !flags.has("--npu-list")) {
    devices.clear();
    for (const sandbox::Card& card : sandbox::find_cards()) devices.push_back(card.id);
  }
  if (!flags.has("--json")) fmt::print("{}\n", judging.backend_notice);

  DoctorReport report(flags.has("--json") ? nullptr : print_check);
  const int interruption = run_interruptibly([&](const std::stop_token& stop) {
    run_all_checks(report, judging, agent, devices, flags.has("--fault"), stop);
  });
  if (interruption != 0) return exit_code_for_signal(interruption);
  fmt::print("{}\n", flags.has("--json")   ? report.json(judging.backend)
                     : report.has_failed() ? "Some checks failed."
                                           : "Every check passed.");
  return report.has_failed() ? kExitFailed : kExitDone;
}

}  // namespace opsmith::daemon
