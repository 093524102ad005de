#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <set>

#include "agents/providers/endpoint_status.hpp"
#include "agents/providers/load_balancer.hpp"
#include "agents/providers/provider.hpp"
#include "base/log.hpp"

namespace opsmith::agents {

/// Thrown when waiting for an endpoint would not help.
class NoEndpointLeft : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct PoolStatus {
  std::vector<EndpointStatus> endpoints;
  std::string pause;  ///< Why no endpoint works, if none does.
};

/// The endpoints and their load balancer, for many threads. Requests get their permits in the order in which they came.
class Pool {
 public:
  /// Keeps a conversation on one endpoint.
  class Affinity {
   public:
    explicit Affinity(Pool& pool) : pool_(pool) {}
    Affinity(const Affinity&) = delete;
    Affinity& operator=(const Affinity&) = delete;
    ~Affinity();

   private:
    friend class Pool;
    Pool& pool_;
    LoadBalancer::Preferred preferred_;
  };

  /// The right to send one request.
  class Permit {
   public:
    Permit(const Permit&) = delete;
    Permit& operator=(const Permit&) = delete;
    ~Permit();

    const Endpoint& endpoint() const { return *endpoint_; }
    /// In this run or an earlier one.
    bool endpoint_has_answered() const;
    void accepted();
    void succeeded();
    void failed(const Fault& fault);

   private:
    friend class Pool;
    Permit(Affinity& affinity, LoadBalancer::Ticket ticket);

    Pool& pool_;
    Affinity& affinity_;
    LoadBalancer::Ticket ticket_;
    std::shared_ptr<const Endpoint> endpoint_;
  };

  explicit Pool(const Provider& provider);

  /// Gets a line for each change in an endpoint's health, which is also logged. Set it before the first request.
  std::function<void(const std::string&)> on_health_change = [](const std::string&) {};

  /// These have answered in an earlier run, so one that is not there is waited for: it may be starting after a reboot.
  void expect_answers_from(const std::set<std::string>& names);

  /// Lets the endpoints that have failed be tried at once. Returns how many there are.
  size_t end_backoffs();

  /// Waits for as long as it takes. Throws Stopped once `is_cancelled`, and NoEndpointLeft.
  Permit take(Affinity& affinity, const std::function<bool()>& is_cancelled);
  /// For a side request, which needs no permit. Null unless the conversation has an endpoint that works.
  std::shared_ptr<const Endpoint> preferred_endpoint(const Affinity& affinity) const;
  PoolStatus status() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Waiter {
    const Affinity& affinity;
    std::optional<LoadBalancer::Ticket> ticket;
    std::condition_variable granted;
  };

  void grant();
  void replace_refused_keys();
  void throw_if_no_endpoint_left();
  std::string describe_faults() const;

  std::chrono::seconds longest_pause_;
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<const Endpoint>> endpoints_;
  std::string model_;
  std::set<std::string> keys_seen_;
  LoadBalancer balancer_;
  std::list<Waiter> waiters_;
  Clock::time_point next_review_;
  std::optional<Clock::time_point> paused_since_;
};

}  // namespace opsmith::agents
