#include "daemon/cli/commands.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/setup/backends.hpp"
#include "daemon/setup/cluster_worker.hpp"

namespace opsmith::daemon {

int worker_command(Arguments arguments) {
  Flags flags("worker", "Serves runs on the card of a Slurm job. The daemon starts it.");
  flags.value("--backend", "NAME", "cann or emulator");
  flags.value("--patience", "SECONDS", "Give the job up when the daemon has been silent for so long (60)");
  if (!flags.parse(arguments)) return kExitDone;
  run_cluster_worker(find_backend(flags.choice("--backend", backend_names())).uses_cards,
                     std::chrono::seconds(flags.number("--patience", 60, 1, 86400)));
}

}  // namespace opsmith::daemon
