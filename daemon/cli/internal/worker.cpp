// What Slurm runs on a node. It talks to the coordinator through srun, a line of JSON for each message.

#include <csignal>
#include <iostream>
#include <list>

#include "base/time.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/machine.hpp"
#include "daemon/cluster/remote_task_runner.hpp"
#include "daemon/devices/allocation_table.hpp"
#include "daemon/exit_codes.hpp"

namespace opsmith::daemon {
namespace {

void send_to_coordinator(const Json& message) {
  static std::mutex writing;
  const std::scoped_lock lock(writing);
  std::cout << base::dump(message) << '\n' << std::flush;
}

/// One for each of the campaigns that were served last, since probing takes seconds.
class MachinesOfAWorker {
 public:
  sandbox::Backend& backend_for(const Json& setup) {
    constexpr size_t kMostKept = 8;
    for (auto& [its_setup, machine] : kept_) {
      if (its_setup == setup) return machine->backend();
    }
    if (kept_.size() == kMostKept) kept_.pop_front();
    return kept_.emplace_back(setup, Machine::for_worker(setup)).second->backend();
  }

 private:
  std::list<std::pair<Json, std::unique_ptr<Machine>>> kept_;
};

/// Each jail's keeper ends its tree when we are gone.
[[noreturn]] void abandon_job(const Node& node) {
  node.cancel_job();
  ::_exit(kExitUndecided);
}

}  // namespace

int worker_command(Arguments arguments) {
  Flags flags("worker", "Serves runs on the card of a Slurm job. The daemon starts it.");
  flags.value("--backend", "NAME", "cann or emulator");
  flags.value("--patience", "SECONDS", "Give the job up when the daemon has been silent for so long (60)");
  if (!flags.parse(arguments)) return kExitDone;
  const std::chrono::seconds patience(flags.number("--patience", 60, 1, 86400));
  const bool needs_a_card = flags.choice("--backend", {"cann", "emulator"}) == "cann";
  const Node node = Node::of_this_job();
  // Slurm sends it before it ends a job, and after it has suspended one. Either way, a run under way is void.
  std::signal(SIGCONT, [](int /*signal*/) {
    constexpr std::string_view kLastWords = "Slurm has suspended the job, or is ending it\n";
    std::ignore = ::write(STDERR_FILENO, kLastWords.data(), kLastWords.size());
    ::_exit(kExitUndecided);
  });
  std::signal(SIGPIPE, SIG_IGN);

  MachinesOfAWorker machines;
  std::optional<RemoteTaskRunner> remote_tasks;
  try {
    remote_tasks.emplace(
        node, needs_a_card ? node.find_card() : 0,
        RemoteTaskRunner::Callbacks{send_to_coordinator, std::bind_front(&MachinesOfAWorker::backend_for, &machines)});
    send_to_coordinator({{"do", "ready"}, {"node", node.name}, {"job", node.job}});
  } catch (const base::Error& failure) {
    send_to_coordinator({{"do", "unfit"}, {"node", node.name}, {"why", failure.what()}});
  }

  std::atomic<Clock::time_point> last_heard = Clock::now();
  const std::jthread watchdog([&](const std::stop_token& stop) {
    while (base::sleep_for(std::chrono::seconds(1), stop)) {
      if (Clock::now() - last_heard.load() > patience) abandon_job(node);
    }
  });
  std::cin.tie(nullptr);
  for (std::string line; std::getline(std::cin, line) && !std::cin.eof();) {
    last_heard = Clock::now();
    const Json message = base::parse_json(line, "the daemon's message");
    const std::string what = base::text_member(message, "do");
    if (what == "leave") ::_exit(kExitDone);
    if (what == "call") send_to_coordinator({{"do", "here"}});
    if (what == "errand" && remote_tasks) remote_tasks->handle(message);
  }
  abandon_job(node);
}

}  // namespace opsmith::daemon
