#pragma once

#include <chrono>

namespace opsmith::daemon {

/// What Slurm runs on a node. Its messages cross srun's input and output. It gives the job up when the coordinator has
/// been silent for so long.
[[noreturn]] void run_cluster_worker(bool needs_a_card, std::chrono::seconds silence_limit);

}  // namespace opsmith::daemon
