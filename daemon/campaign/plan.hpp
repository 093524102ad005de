#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "sandbox/judge/operator.hpp"

namespace opsmith::daemon {

/// What produced a result. Results with different origins are never mixed in one output folder.
struct Origin {
  std::string agent;
  std::string model;
  std::string backend;

  bool operator==(const Origin&) const = default;
};

/// What one `opsmith run` was asked to do, checked.
struct Plan {
  enum class Repeat { nothing, failed, all };

  fs::path benchmark;
  int level = 0;
  std::vector<sandbox::Operator> operators;
  fs::path output;
  Origin origin;
  std::string setup;  ///< The agent's command, profile and layout. A change of these is worth a warning.
  std::vector<int> devices;
  bool parallel = false;  ///< Whether the devices came as a list.
  bool pinned = false;    ///< Whether an attempt holds one device throughout.
  int jobs = 1;
  int rounds = 3;
  std::chrono::seconds attempt_time_limit{10800};
  Repeat repeat = Repeat::nothing;
  bool trace = true;

  fs::path store_folder() const { return output / ".opsmith"; }
};

}  // namespace opsmith::daemon
