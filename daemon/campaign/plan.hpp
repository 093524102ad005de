#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "agents/gateway/account.hpp"
#include "base/hash.hpp"
#include "daemon/cluster/cluster.hpp"
#include "daemon/store/criteria.hpp"
#include "sandbox/candidates/candidate.hpp"
#include "sandbox/operators/operator.hpp"

namespace opsmith::daemon {

/// What produced a result. Results with different origins are never mixed in one output folder.
struct Origin {
  std::string agent;
  std::string model;
  std::string backend;

  bool operator==(const Origin&) const = default;
  std::string describe() const {
    return "agent " + agent + ", model " + (model.empty() ? "(default)" : model) + ", backend " + backend;
  }
};

/// The user's own kernel, from which an operator's attempts start.
struct GivenKernel {
  fs::path folder;
  std::string digest;
  sandbox::Candidate files;
};

struct PlannedOperator : sandbox::Operator {
  int level = 0;
  /// What it is called in the output folder and its store: its name, or `level2/<name>` if another level has that.
  std::string key = name;
  std::shared_ptr<const GivenKernel> given;  ///< Null for most.

  /// Whether an attempt that started from the kernel of this digest, or from none, will do.
  bool accepts_start(const std::string& digest) const { return !given || given->digest == digest; }
};

/// One of an operator's independent attempts.
struct Task {
  PlannedOperator op;
  int sample = 1;
};

/// What one `opsmith run` was asked to do, checked.
struct Plan {
  enum class Repeat { nothing, failed, all };

  fs::path benchmark;  ///< Empty if the operators were given as files, and lie in none.
  bool has_given_operators = false;
  std::vector<PlannedOperator> operators;  ///< By level and id.
  fs::path output;
  std::string run = base::random_hex(8);  ///< Tells this process from others in the same output folder.
  Origin origin;
  Criteria criteria;
  std::string setup;         ///< The agent's command, profile and layout. A change of these is worth a warning.
  std::vector<int> devices;  ///< Empty with a cluster.
  std::optional<Cluster> cluster;
  bool parallel = false;  ///< Whether the devices came as a list.
  bool pinned = false;    ///< Whether an attempt holds one device throughout.
  int jobs = 1;
  int jobs_for_an_added_device = 0;
  int priority = 0;
  int share = 1;
  int rounds = 3;
  std::chrono::seconds attempt_time_limit{10800};
  int samples = 1;
  int optimize_rounds = 0;
  bool measures_speed = false;  ///< Whether its backend does.
  double target_speedup = 0;    ///< This and the limits below are 0 for none.
  agents::Budget attempt_budget;
  agents::Budget campaign_budget;
  std::chrono::seconds campaign_time_limit{0};
  int64_t until_ms = 0;
  std::chrono::seconds stall_limit{900};
  Repeat repeat = Repeat::nothing;
  /// Unless empty, only these operators run. As a user types them.
  std::string retry_only;
  bool keeps_cancelled = false;
  bool trace = true;
  fs::path workplace;  ///< Stands in for the store's folder where jails cannot reach that.

  bool optimises() const { return optimize_rounds > 0; }
  fs::path store_folder() const { return output / ".opsmith"; }
  fs::path scratch_folder() const { return store_folder() / "scratch" / run; }
  fs::path work_folder() const { return workplace.empty() ? store_folder() : workplace; }
  fs::path judges_scratch() const { return work_folder() / "scratch" / run; }
};

}  // namespace opsmith::daemon
