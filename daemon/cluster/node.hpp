#pragma once

#include <string>

namespace opsmith::daemon {

/// Where Slurm has put this process.
struct Node {
  std::string name;
  std::string job;

  /// Throws outside a Slurm job.
  static Node of_this_job();

  /// The id of the job's card, among those that this process may open. Throws if Slurm has not said which it is.
  int find_card() const;
  /// For when srun has died without giving the job up.
  void cancel_job() const;
};

}  // namespace opsmith::daemon
