#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "agents/providers/endpoint_status.hpp"
#include "daemon/store/store.hpp"

namespace opsmith::daemon {

enum class CampaignState { starting, running, paused, finished, stopped, cancelled, interrupted, failed };
std::string name_of(CampaignState state);
/// Throws if it names none.
CampaignState parse_campaign_state(const std::string& name);

/// An operator as the store has it, with the work that a living run is doing on it.
struct OperatorRow : StoredOperator {
  bool selected = false;  ///< By this run's flags; other rows are from earlier runs.
  int running = 0;        ///< How many of its samples are.
  int round = 0;
  std::string activity;
  int64_t running_since_ms = 0;

  /// Whether its best sample's verdict is its status. One pass is enough, whatever becomes of the other samples.
  bool has_verdict() const { return is_settled() || (running == 0 && passed_samples() > 0); }
  /// Null unless `has_verdict`.
  const sandbox::Verdict* verdict() const { return has_verdict() ? &result->verdict : nullptr; }
  bool passed_benchmark_checks() const;
  GivenFate given_fate() const { return has_verdict() ? result->given_fate : GivenFate::none_given; }
  /// The verdict's status, or PENDING, RUNNING or CANCELLED.
  std::string status() const;
  /// These are of the finished attempt, or so far.
  int rounds() const { return has_verdict() ? result->rounds : round; }
  int64_t seconds() const;
};

struct Totals {
  int total = 0;
  int passed = 0;
  int failed = 0;  ///< Every other final status.
  int running = 0;
  int pending = 0;
  int cancelled = 0;
  int passed_benchmark_checks = 0;  ///< Of those that passed or failed.
  int passed_from_given = 0;        ///< Those of `passed` that started from a given kernel.
  int passed_as_given = 0;          ///< Those of them that no agent improved.
  int samples_left = 0;             ///< Running, or still to run.
  agents::Spend spend;              ///< Always of the whole output folder, as its budget is.

  bool has_work_left() const { return pending + running + samples_left > 0; }
};

/// The `halt` of a run that the user has cancelled. Stores hold it, so its words must stay.
inline constexpr const char* kHaltOfCancel = "it was cancelled";

/// What only the run itself knows. The store keeps that of the latest run.
struct RunInfo {
  Origin origin;
  std::string checks;  ///< Empty if they are not known yet.
  fs::path benchmark;
  std::string pause;      ///< Why agents cannot work just now, if they cannot.
  std::string halt;       ///< Why no further attempt starts, if none does.
  std::string unwritten;  ///< Why a result or a report cannot be written, if one cannot.
  std::vector<agents::EndpointStatus> endpoints;

  static RunInfo of(const Plan& plan) { return {plan.origin, name_of(plan.criteria.checks), plan.benchmark}; }
};

/// The one view of a campaign. results.json, `opsmith status`, the reports, the API and the page only render it.
struct CampaignStatus {
  fs::path output;
  CampaignState state = CampaignState::starting;
  RunInfo run;
  int64_t started_ms = 0;
  int64_t ended_ms = 0;  ///< Only the run that has just ended knows this.
  std::vector<OperatorRow> operators;

  Totals totals(bool selected_only = false) const;
  /// Its state once no run is at work in it.
  CampaignState state_at_rest() const;
};

/// Says which passes are not, or not wholly, the model's. Empty if all are.
std::string describe_given_kernels(const Totals& totals);

/// For example "12 turns, 1.3M tokens, cost 0.42".
std::string describe(const agents::Spend& spend);

/// A run's own status, for several threads. The run reloads a row from the store whenever it has changed there.
class SharedStatus {
 public:
  template <typename Change>
  void update(Change change) {
    const std::scoped_lock lock(mutex_);
    change(status_);
  }
  template <typename Look>
  auto read(Look look) const {
    const std::scoped_lock lock(mutex_);
    return look(status_);
  }
  /// A copy, so that a slow reader delays nobody.
  CampaignStatus snapshot() const {
    const std::scoped_lock lock(mutex_);
    return status_;
  }

 private:
  mutable std::mutex mutex_;
  CampaignStatus status_;
};

}  // namespace opsmith::daemon
