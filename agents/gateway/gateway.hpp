#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "agents/gateway/relay.hpp"

namespace opsmith::agents {

inline constexpr const char* kTryRoute = "/opsmith/try";

/// The answer to `opsmith try`.
struct TryAnswer {
  int exit_code = 0;
  std::string feedback;
};

/// What the gateway does for one agent. Called on the gateway's threads.
struct GatewayHooks {
  int64_t attempt = 0;
  std::string session;  ///< For requests that name none.
  std::function<TryAnswer(const std::stop_token&)> on_try;
  std::function<void(const std::string&)> on_provider_error;
};

struct Traffic {
  int requests = 0;
  int replies = 0;
  int tries = 0;
  /// Why the latest request went unanswered, if that was not the agent's own doing.
  std::string outage;
};

/// The one door out of every agent's jail. It holds the key, records the conversation and takes `opsmith try`.
class Gateway {
  struct Client;

 public:
  /// Lets the bearer of a token in.
  class Pass {
   public:
    Pass(Gateway& gateway, GatewayHooks hooks);
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass() { close(); }

    const std::string& token() const { return token_; }
    /// Voids the token, stops the calls made with it, and waits until they are recorded.
    Traffic close();

   private:
    Gateway& gateway_;
    std::string token_;
    std::shared_ptr<Client> client_;
  };

  explicit Gateway(Provider provider);

  /// Call before the first pass is made. Without it, nothing is recorded.
  void record_into(trajectories::Recording& recording) { recording_ = &recording; }
  void listen_on_loopback(uint16_t port) { server_.listen_on_loopback(port); }

  fs::path socket() const { return folder_.path() / "gateway.sock"; }
  const Provider& provider() const { return relay_.provider(); }

 private:
  void handle(HttpCall& call);
  static void answer_try(HttpCall& call, Client& client);
  void relay(HttpCall& call, Client& client);

  Relay relay_;
  trajectories::Recording* recording_ = nullptr;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Client>> clients_;
  base::ScratchDir folder_{"/tmp", "opsmith-"};  // A socket's path must be short.
  HttpServer server_;
};

}  // namespace opsmith::agents
