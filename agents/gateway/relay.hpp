#pragma once

#include <functional>
#include <stop_token>

#include "agents/gateway/attempt_traffic.hpp"
#include "agents/gateway/transfer.hpp"
#include "trajectories/recording/recording.hpp"

namespace opsmith::agents {

/// Why an agent's latest request went unanswered, unless its context was full.
struct RequestFailure {
  enum class Kind {
    none,
    transient,  ///< It may simply ask again.
    refusal,    ///< This request will not be answered.
    no_endpoint,
    attempt_budget,
    campaign_budget,
    repetition,  ///< The model keeps repeating its tool calls.
  };

  Kind kind = Kind::none;
  std::string reason;
};

/// Gets one request answered: waits for an endpoint, and tries again, there or elsewhere, until one does.
class Relay {
 public:
  struct Hooks {
    /// For each try, before the agent sees its response end. The exchange's request is left for the callee to fill.
    std::function<void(const ModelRequest&, trajectories::Exchange, const Charge&)> on_try_ended;
    /// Likewise before, once.
    std::function<void(const RequestFailure&)> on_outcome;
  };

  Relay(const Provider& provider, Pool& pool, AttemptTraffic& attempt_traffic, HttpCall& call, std::stop_token stop,
        Hooks hooks);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  void run(Protocol protocol);

 private:
  /// Whether it is a step of the work, and no summary or the like.
  bool is_a_turn() const { return caller_.purpose == "main" || caller_.purpose == "subagent"; }
  bool is_stuck(const ModelRequest& request);
  bool open_accounts();
  /// Returns whether the request is settled.
  bool try_once(const ModelRequest& request, ActivityMonitor::Wait& wait);
  Charge charge(const Endpoint& endpoint, const std::string& model, const trajectories::Usage& usage, bool answered);
  bool is_the_requests_fault(const Fault& fault, const ModelRequest& request, Pool::Permit& permit);
  bool deserves_another_try(Fault refusal, const ModelRequest& request, Pool::Permit& permit);
  /// How the endpoint fails a short test question; empty if it answers.
  std::string probe(const Endpoint& endpoint, const ModelRequest& request) const;
  void give_up(int status, const RequestFailure& failure);

  const Provider& provider_;
  Pool& pool_;
  AttemptTraffic& traffic_;
  HttpCall& call_;
  std::stop_token stop_;
  Hooks hooks_;
  trajectories::Caller caller_;
  std::vector<Account*> open_accounts_;
  int server_errors_ = 0;
  int bad_replies_ = 0;
  bool endpoint_is_healthy_ = false;
  std::string last_fault_;
};

}  // namespace opsmith::agents
