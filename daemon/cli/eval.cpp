#include <thread>

#include "base/json.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/judge_flags.hpp"
#include "daemon/devices/device_pool.hpp"
#include "daemon/exit_codes.hpp"
#include "sandbox/judge/judge.hpp"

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
  const int device = flags.number("--npu", 0, 0, 1023);
  const JudgeFlags judging = JudgeFlags::read(flags);
  sandbox::Workshop workshop = judging.open_workshop({op.file.parent_path()});
  workshop.announce = complain;
  const auto backend = judging.open_backend(workshop);
  const sandbox::Judge judge(workshop, *backend, workshop.cache / "scratch", judging.run_time_limit);

  EventLoop loop;
  DevicePool devices(loop, {device}, [](const AllocationTable&) {});
  std::optional<sandbox::Verdict> verdict;
  std::jthread judging_thread([&](const std::stop_token& stop) {
    try {
      const auto leases = [&](const std::stop_token& gone) { return devices.acquire(op.name, gone); };
      verdict = judge.judge(op, solution, sandbox::Seed::fresh, leases, stop).verdict;
    } catch (const base::Stopped&) {
      verdict.reset();
    }
    loop.stop();
  });
  int interruption = 0;
  loop.on_interrupt([&](int signal) {
    interruption = signal;
    judging_thread.request_stop();
  });
  loop.run();
  judging_thread.join();
  if (interruption != 0) return exit_code_for_signal(interruption);

  std::fputs((flags.has("--json") ? base::dump(to_json(*verdict), 2) + '\n' : feedback(*verdict)).c_str(), stdout);
  return exit_code_for(*verdict);
}

}  // namespace opsmith::daemon
