#include "daemon/setup/cluster_worker.hpp"

#include <csignal>
#include <iostream>
#include <list>

#include "base/time.hpp"
#include "daemon/cluster/remote_task_runner.hpp"
#include "daemon/devices/allocation_table.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/setup/machine.hpp"

namespace opsmith::daemon {
namespace {

void send_to_coordinator(const Message& message) {
  static std::mutex writing;
  const std::scoped_lock lock(writing);
  std::cout << encode(messages::Envelope{message}) << '\n' << std::flush;
}

/// One for each of the campaigns that were served last, since probing takes seconds.
class MachinesOfAWorker {
 public:
  sandbox::Backend& backend_for(const messages::WorkerSetup& setup) {
    constexpr size_t kMostKept = 8;
    for (auto& [its_setup, machine] : kept_) {
      if (its_setup == setup) return machine->backend();
    }
    if (kept_.size() == kMostKept) kept_.pop_front();
    return kept_.emplace_back(setup, Machine::for_worker(setup)).second->backend();
  }

 private:
  std::list<std::pair<messages::WorkerSetup, std::unique_ptr<Machine>>> kept_;
};

/// Each jail's keeper ends its tree when we are gone.
[[noreturn]] void abandon_job(const Node& node) {
  node.cancel_job();
  ::_exit(kExitUndecided);
}

}  // namespace

void run_cluster_worker(bool needs_a_card, std::chrono::seconds silence_limit) {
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
    send_to_coordinator(messages::WorkerReady{node.name, node.job});
  } catch (const base::Error& failure) {
    send_to_coordinator(messages::WorkerUnfit{node.name, failure.what()});
  }

  std::atomic<Clock::time_point> last_heard = Clock::now();
  const std::jthread watchdog([&](const std::stop_token& stop) {
    while (base::sleep_for(std::chrono::seconds(1), stop)) {
      if (Clock::now() - last_heard.load() > silence_limit) abandon_job(node);
    }
  });
  std::cin.tie(nullptr);
  for (std::string line; std::getline(std::cin, line) && !std::cin.eof();) {
    last_heard = Clock::now();
    const Message message = messages::decode(line).message;
    if (message.is<messages::EndJob>()) ::_exit(kExitDone);
    if (message.is<messages::Ping>()) send_to_coordinator(messages::Pong());
    if (remote_tasks) remote_tasks->handle(message);
  }
  abandon_job(node);
}

}  // namespace opsmith::daemon
