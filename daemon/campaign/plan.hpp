#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "agents/gateway/account.hpp"
#include "sandbox/judge/operator.hpp"

namespace opsmith::daemon {

/// What produced a result. Results with different origins are never mixed in one output folder.
struct Origin {
  std::string agent;
  std::string model;
  std::string backend;

  bool operator==(const Origin&) const = default;
};

/// One of an operator's independent attempts.
struct Task {
  sandbox::Operator op;
  int sample = 1;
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
  int samples = 1;
  int optimize_rounds = 0;
  double target_speedup = 0;  ///< This and the limits below are 0 for none.
  agents::Budget attempt_budget;
  agents::Budget campaign_budget;
  std::chrono::seconds campaign_time_limit{0};
  std::chrono::seconds stall_limit{900};
  Repeat repeat = Repeat::nothing;
  bool trace = true;

  fs::path store_folder() const { return output / ".opsmith"; }
};

}  // namespace opsmith::daemon
