#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "agents/gateway/relay.hpp"
#include "base/slots.hpp"

namespace opsmith::agents {

inline constexpr const char* kTryRoute = "/opsmith/try";
inline constexpr const char* kCaseHeader = "x-case";

struct TryRequest {
  std::optional<int> case_number;  ///< Runs that case alone.
};

/// The answer to `opsmith try`.
struct TryAnswer {
  int exit_code = 0;
  std::string feedback;
  std::string verdict;  ///< As JSON. Empty if the request was refused, for the reason in `feedback`.
};

/// What the gateway does for one agent. Called on the gateway's threads.
struct GatewayHooks {
  int64_t attempt = 0;
  std::string session;  ///< For requests that name none.
  std::function<TryAnswer(const TryRequest&, const std::stop_token&)> on_try;
  /// A digest of the sources in its workspace, which is recorded with each request.
  std::function<std::string()> digest_workspace = [] { return std::string(); };
  /// Should put it on disk. If it throws, the agent gets no further reply.
  std::function<void(const Charge&)> on_charge = [](const Charge&) {};
  std::function<void(const RequestFailure&)> on_request_failure = [](const RequestFailure&) {};
};

struct Traffic {
  int requests = 0;
  int replies = 0;
  int tries = 0;
  RequestFailure request_failure;
};

/// The only way out of every agent's jail. It holds the keys, keeps the budgets, records the conversation and takes
/// `opsmith try`.
class Gateway {
  struct Client;

 public:
  /// Admits one agent's requests, by a token of its own.
  class Registration {
   public:
    Registration(Gateway& gateway, AttemptTraffic& attempt_traffic, GatewayHooks hooks);
    Registration(const Registration&) = delete;
    Registration& operator=(const Registration&) = delete;
    ~Registration() { close(); }

    const std::string& token() const { return token_; }
    /// Revokes the token, stops the calls made with it, and waits until they are recorded.
    Traffic close();

   private:
    Gateway& gateway_;
    std::string token_;
    std::shared_ptr<Client> client_;
  };

  explicit Gateway(Provider provider);

  /// Call before the first registration. Without it, nothing is recorded.
  void record_into(trajectories::Recording& recording) { recording_ = &recording; }
  trajectories::Recording* recording() const { return recording_; }
  void listen_on_loopback(uint16_t port) { server_.listen_on_loopback(port); }

  fs::path socket() const { return folder_.path() / "gateway.sock"; }
  const Provider& provider() const { return provider_; }
  Pool& pool() { return pool_; }

 private:
  void handle(HttpCall& call);
  static void answer_try(HttpCall& call, Client& client);
  void relay(HttpCall& call, Client& client, Protocol protocol);
  void record(Client& client, const ModelRequest& request, trajectories::Exchange exchange, const Charge& charge);
  void list_models(HttpCall& call) const;

  Provider provider_;
  Pool pool_{provider_};
  /// A parsed request is several times its text, and many may end at once.
  base::Slots parsed_at_once_{2};
  trajectories::Recording* recording_ = nullptr;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Client>> clients_;
  base::ScratchDir folder_{"/tmp", "opsmith-"};  // A socket's path must be short.
  HttpServer server_;
};

}  // namespace opsmith::agents
