#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "agents/providers/endpoint_status.hpp"
#include "daemon/store/store.hpp"

namespace opsmith::daemon {

struct OperatorRow : StoredOperator {
  bool selected = false;  ///< By this run's flags; other rows are from earlier runs.
  int running = 0;        ///< How many of its samples are.
  int round = 0;
  std::string activity;
  int64_t running_since_ms = 0;

  /// Whether its best sample's verdict is its status. One pass is enough, whatever becomes of the other samples.
  bool has_verdict() const { return is_settled() || (running == 0 && passed_samples() > 0); }
  bool passed_benchmark_checks() const;
  /// The verdict's status, or PENDING, RUNNING or CANCELLED.
  std::string status() const;
  /// These are of the finished attempt, or so far.
  int rounds() const { return has_verdict() ? result->rounds : round; }
  int64_t seconds() const;
};

struct Tally {
  int total = 0;
  int passed = 0;
  int failed = 0;  ///< Every other final status.
  int running = 0;
  int pending = 0;
  int cancelled = 0;
  int passed_benchmark_checks = 0;  ///< Of those that passed or failed.
  int samples_left = 0;             ///< Running, or still to run.
};

/// A campaign as it stands. Reports and the coordinator are told this.
struct CampaignStatus {
  int64_t started_ms = 0;
  int64_t ended_ms = 0;  ///< 0 while it runs.
  std::vector<OperatorRow> operators;
  std::vector<agents::EndpointStatus> endpoints;
  std::string pause;      ///< Why agents cannot work just now, if they cannot.
  std::string halt;       ///< Why no further attempt starts, if none does.
  std::string unwritten;  ///< Why a result or a report cannot be written, if one cannot.

  Tally tally(bool selected_only = false) const;
  agents::Spend spend() const;
};

/// For example "12 turns, 1.3M tokens, cost 0.42".
std::string describe(const agents::Spend& spend);

/// The status, for several threads.
class SharedStatus {
 public:
  template <typename Change>
  void update(Change change) {
    const std::scoped_lock lock(mutex_);
    change(campaign_status_);
  }

  template <typename Look>
  auto read(Look look) const {
    const std::scoped_lock lock(mutex_);
    return look(campaign_status_);
  }

  /// A copy, so that a slow reader delays nobody.
  CampaignStatus snapshot() const {
    const std::scoped_lock lock(mutex_);
    return campaign_status_;
  }

 private:
  mutable std::mutex mutex_;
  CampaignStatus campaign_status_;
};

}  // namespace opsmith::daemon
