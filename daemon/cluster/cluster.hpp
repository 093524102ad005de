#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "sandbox/jail/process.hpp"

namespace opsmith::daemon {

/// What a campaign asks of Slurm. Campaigns that ask the same share their workers.
struct Cluster {
  std::string backend;
  std::string program;  ///< opsmith, where the nodes find it too.
  std::string srun;
  std::string scancel;
  std::vector<std::string> options;  ///< For srun: the resource, the partition and the user's own.
  sandbox::Environment environment;  ///< Of srun, and so of the workers. It has no key.
  int most_workers = 1;
  std::chrono::seconds idle{};      ///< A worker that has had no lease for so long is given back.
  std::chrono::seconds patience{};  ///< One that has been silent for so long is lost.

  bool operator==(const Cluster&) const = default;
};

/// Those of our variables that Slurm's commands and a worker need.
sandbox::Environment environment_for_workers();

}  // namespace opsmith::daemon
