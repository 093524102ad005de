#pragma once

#include "agents/gateway/gateway.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <future>
#include <list>
#include <thread>

#include "agents/gateway/http_client.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "tests/support.hpp"
#include "tests/trajectories/stored_exchanges.hpp"
#include "trajectories/wire/anthropic_reply.hpp"

namespace opsmith::agents::gateway_test {

using namespace std::chrono_literals;

inline constexpr const char* kRequest = R"({"model": "m", "messages": [{"role": "user", "content": "hi"}]})";
inline constexpr const char* kStreamed =
    R"({"model": "m", "stream": true, "max_tokens": 32000, "messages": [{"role": "user", "content": "hi"}]})";
inline constexpr const char* kKey = "made-up-provider-key";
inline constexpr const char* kMessage =
    R"({"content": [{"type": "text", "text": "ok"}], "usage": {"input_tokens": 70, "output_tokens": 30}})";
inline constexpr const char* kCompletion = R"({"choices": [{"message": {"content": "ok"}, "finish_reason": "stop"}]})";
inline constexpr const char* kStart =
    "data: {\"type\": \"message_start\", \"message\": {\"usage\": {\"input_tokens\": 70}}}\n\n";
inline constexpr const char* kStop =
    "data: {\"type\": \"content_block_start\", \"content_block\": {\"type\": \"text\", \"text\": \"ok\"}}\n\n"
    "data: {\"type\": \"message_stop\"}\n\n";
inline constexpr const char* kWord = "data: {\"choices\": [{\"delta\": {\"content\": \"word\"}}]}\n\n";
inline const Headers kJson{{"content-type", "application/json"}};
inline const Headers kEvents{{"content-type", "text/event-stream"}};

inline uint16_t free_port() {
  const base::Fd probe(::socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  EXPECT_EQ(::bind(probe.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  ::getsockname(probe.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

struct Response {
  int status = 0;
  Headers headers;
  std::string body;
};

inline void fail(HttpCall& call, int status, const std::string& message, Headers headers = {}) {
  headers.insert(kJson.begin(), kJson.end());
  call.respond(status, headers, trajectories::anthropic_error("error", message));
}

inline void stream(HttpCall& call, std::initializer_list<std::string> pieces) {
  call.begin_stream(kEvents);
  for (const std::string& piece : pieces) call.stream(piece);
  call.end_stream();
}

/// A gateway in front of scripted endpoints on loopback.
class Relaying : public InFolder {
 protected:
  using Handler = std::function<void(HttpCall&, const Json& request)>;

  /// Adds an endpoint. All come before the first request.
  Endpoint& serve(const Handler& handler, Protocol protocol = Protocol::anthropic) {
    const uint16_t port = free_port();
    servers_
        .emplace_back([this, handler](HttpCall& call) {
          ++calls_;
          handler(call, Json::parse(call.read_body()));
        })
        .listen_on_loopback(port);
    return provider_.endpoints.emplace_back(Endpoint{.name = "e" + std::to_string(servers_.size()),
                                                     .protocol = protocol,
                                                     .base_url = fmt::format("http://127.0.0.1:{}/prefix", port),
                                                     .key = kKey});
  }

  Gateway::Registration& registration() {
    if (gateway_) return *registration_;
    gateway_.emplace(provider_).record_into(recording_);
    gateway_->pool().on_health_change = [this](const std::string& line) {
      const std::scoped_lock lock(mutex_);
      health_changes_.push_back(line);
    };
    traffic_.emplace(gateway_->pool(), budget_, campaign_);
    return registration_.emplace(*gateway_, *traffic_,
                                 GatewayHooks{.attempt = 7, .on_try = [](const TryRequest&, const std::stop_token&) {
                                                return TryAnswer{2, "it fails"};
                                              }});
  }

  Response post(
      std::string_view body = kRequest, const std::string& route = "/v1/messages", const std::string& token = "",
      const std::function<void()>& on_data = [] {}) {
    Response response;
    const std::string own_token = registration().token();
    HttpClient().post(
        {.url = "http://gateway" + route,
         .unix_socket = gateway_->socket(),
         .headers = {{"x-api-key", token.empty() ? own_token : token}, {"anthropic-beta", "b"}, {"cookie", "c"}},
         .body = body,
         .on_head = [&](int status, const Headers& headers) { response = {status, headers, ""}; },
         .on_data =
             [&](std::string_view bytes) {
               response.body += bytes;
               on_data();
             }});
    return response;
  }

  trajectories::Exchange latest() { return trajectories::stored_exchanges(at("recording.db")).back(); }

  std::atomic<int> calls_ = 0;
  std::mutex mutex_;
  std::vector<std::string> health_changes_;
  std::list<HttpServer> servers_;
  Provider provider_{.model = "m"};
  Budget budget_;
  Account campaign_;
  trajectories::Recording recording_{at("recording.db")};
  std::optional<Gateway> gateway_;
  std::optional<AttemptTraffic> traffic_;
  std::optional<Gateway::Registration> registration_;
};

}  // namespace opsmith::agents::gateway_test
