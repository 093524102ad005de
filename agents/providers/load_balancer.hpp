#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "agents/providers/fault.hpp"

namespace opsmith::agents {

/// Decides which endpoint takes a request, how many each may have at once, and how long one backs off after a fault.
/// A pure state machine: it sends nothing and reads no clock.
class LoadBalancer {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;
  /// The endpoint that has a conversation in its cache.
  using Preferred = std::optional<size_t>;

  static constexpr int kMostAtOnce = 4096;

  struct EndpointState {
    int most = kMostAtOnce;
    double limit = kMostAtOnce;  ///< Halved at a rate limit; grows by one for each limit's worth of replies.
    int in_flight = 0;
    int conversations = 0;
    std::optional<Fault> fault;  ///< The latest, until a reply follows it.
    int failures = 0;            ///< In a row. Requests that were in flight together fail as one.
    TimePoint backoff_until;
    bool needs_probe = false;  ///< It takes one request, until that is accepted.
    bool probing = false;
    bool is_down = false;  ///< Conversations leave it.
    bool has_answered = false;
    bool was_reached = false;
    bool answered_in_earlier_run = false;
  };

  struct Ticket {
    size_t endpoint_index = 0;
    uint64_t generation = 0;  ///< How many faults the endpoint had had.
  };

  /// One limit for each endpoint; 0 is none.
  explicit LoadBalancer(const std::vector<int>& concurrency);

  /// Nothing if the request must wait.
  std::optional<Ticket> take(const Preferred& preferred, TimePoint now);
  /// The reply has begun, so the conversation now prefers that endpoint.
  void accept(const Ticket& ticket, Preferred& preferred);
  void succeed(const Ticket& ticket);
  /// Returns false if the endpoint has failed since the ticket was taken, so that this fault is stale.
  bool fail(const Ticket& ticket, const Fault& fault, TimePoint now);
  /// Ends every ticket, whatever came of it.
  void release(const Ticket& ticket);
  void unassign(Preferred& preferred);
  void expect_answers(size_t endpoint) { states_.at(endpoint).answered_in_earlier_run = true; }
  void end_backoff(size_t endpoint) { states_.at(endpoint).backoff_until = {}; }

  const std::vector<EndpointState>& endpoint_states() const { return states_; }
  bool all_are_down() const;

 private:
  bool is_current(const Ticket& ticket) const { return generations_.at(ticket.endpoint_index) == ticket.generation; }

  std::vector<EndpointState> states_;
  std::vector<uint64_t> generations_;
};

}  // namespace opsmith::agents
