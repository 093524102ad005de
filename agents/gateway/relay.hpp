#pragma once

#include <atomic>
#include <functional>
#include <stop_token>

#include "agents/gateway/http_server.hpp"
#include "agents/gateway/provider.hpp"
#include "trajectories/recording.hpp"

namespace opsmith::agents {

/// Passes one Messages request to the provider, with the real key, and its response back as it arrives.
class Relay {
 public:
  explicit Relay(Provider provider) : provider_(std::move(provider)) {}

  const Provider& provider() const { return provider_; }

  /// `on_exchange` is called before the client sees the response end, and also when it never does.
  /// `failures` is how many of this client's requests have just failed in a row.
  void relay(HttpCall& call, int failures, const std::stop_token& stop,
             const std::function<void(trajectories::Exchange)>& on_exchange);

 private:
  bool is_hopeless(int status, int failures) const;

  Provider provider_;
  std::atomic<bool> ever_reached_ = false;
};

/// Answers with an error in the Messages API's form, which tells the client not to retry.
void refuse(HttpCall& call, int status, std::string_view message);

}  // namespace opsmith::agents
