#pragma once

#include <string>

namespace opsmith::trajectories {

/// What a prompt, the old script's or opsmith's, says of its task. What it does not say is empty, or negative.
struct TaskInfo {
  std::string operator_name;
  int level = -1;
  std::string benchmark;

  static TaskInfo in(const std::string& prompt);
};

}  // namespace opsmith::trajectories
