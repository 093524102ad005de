#include "agents/gateway/relay.hpp"

#include <optional>

#include "agents/gateway/http_client.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "trajectories/anthropic_reply.hpp"

namespace opsmith::agents {
namespace {

constexpr int kUnreachable = 502;
constexpr int kTriesBeforeFirstContact = 3;
/// Some providers queue a request for ten minutes.
constexpr std::chrono::seconds kLongestSilence(900);
/// An agent that ends after waiting this long for a byte was let down by its provider.
constexpr int64_t kSuspectSilenceMs = 120'000;

Headers headers_for_provider(const Headers& received, const Provider& provider) {
  Headers headers;
  for (const auto& [name, value] : received) {
    if (name.starts_with("anthropic-") || name.starts_with("x-stainless-") || name == "user-agent" || name == "x-app" ||
        name == "x-claude-code-session-id") {
      headers.emplace(name, value);
    }
  }
  return provider.request_headers(headers);
}

Headers headers_for_client(const Headers& received) {
  Headers headers;
  for (const auto& [name, value] : received) {
    if (name.starts_with("anthropic-ratelimit-") || name.starts_with("retry-after") || name == "content-type" ||
        name == "request-id" || name == "x-should-retry") {
      headers.emplace(name, value);
    }
  }
  return headers;
}

trajectories::Caller identify(const HttpCall& call) {
  const auto claude = [&](const char* name) { return header(call.headers, std::string("x-claude-code-") + name); };
  trajectories::Caller caller{.session = claude("session-id"),
                              .agent = claude("agent-id"),
                              .parent_agent = claude("parent-agent-id"),
                              .agent_type = claude("agent-type"),
                              .purpose = claude("request-class"),
                              .after_compaction = !claude("context-compacted").empty()};
  if (base::contains(call.target, "/count_tokens")) caller.purpose = "auxiliary";
  if (caller.purpose.empty()) caller.purpose = caller.agent.empty() ? "main" : "subagent";
  return caller;
}

}  // namespace

void refuse(HttpCall& call, int status, std::string_view message) {
  const char* type = status == 401 ? "authentication_error" : status == 404 ? "not_found_error" : "api_error";
  call.respond(status, {{"content-type", "application/json"}, {"x-should-retry", "false"}},
               trajectories::anthropic_error(type, message));
}

// Claude Code retries for hours. That rides out an outage, but would hide a wrong key or address until morning.
bool Relay::is_hopeless(int status, int failures) const {
  return (status >= 401 && status <= 404) || (!ever_reached_ && failures + 1 >= kTriesBeforeFirstContact);
}

void Relay::relay(HttpCall& call, int failures, const std::stop_token& stop,
                  const std::function<void(trajectories::Exchange)>& on_exchange) {
  const std::string body = call.read_body();
  trajectories::Exchange exchange{.caller = identify(call), .started_ms = base::now_ms()};
  try {
    exchange.request = base::parse_json(body, "the request");
    if (!base::member(exchange.request, "messages").is_array()) throw base::Error("the request has no messages");
  } catch (const base::Error& failure) {
    return refuse(call, 422, failure.what());  // Not 400, on which Claude Code rewrites its history.
  }
  if (!provider_.is_configured()) return refuse(call, 402, "opsmith was given no model endpoint and no key");

  std::optional<trajectories::AnthropicReply> reply;
  Headers response_headers;
  std::string whole_body;
  std::string broken;
  bool abandoned = false;
  int64_t last_heard_ms = exchange.started_ms;
  try {
    thread_local HttpClient client;
    client.post({.url = provider_.base_url + call.target,
                 .headers = headers_for_provider(call.headers, provider_),
                 .body = body,
                 .stop = stop,
                 .idle_limit = kLongestSilence,
                 .on_head =
                     [&](int status, const Headers& headers) {
                       // Any web server answers something.
                       if (base::contains(header(headers, "content-type"), "json") ||
                           base::contains(header(headers, "content-type"), "event-stream"))
                         ever_reached_ = true;
                       exchange.status = status;
                       response_headers = headers_for_client(headers);
                       reply.emplace(status, header(headers, "content-type"));
                       if (reply->streamed()) call.begin_stream(response_headers);
                     },
                 .on_data =
                     [&](std::string_view bytes) {
                       last_heard_ms = base::now_ms();
                       reply->feed(bytes);
                       reply->streamed() ? call.stream(provider_.without_secrets(std::string(bytes)))
                                         : void(whole_body.append(bytes));
                     }});
  } catch (const base::Error& failure) {
    broken = fmt::format("{} {}: {}", reply ? "lost" : "cannot reach", provider_.shown_url(), failure.what());
  } catch (const std::exception&) {
    abandoned = true;  // The agent has gone.
  }

  if (reply) {
    reply->finish();
    exchange.reply = reply->message();
  }
  if (exchange.reply.is_null() && !abandoned) {
    exchange.error = provider_.without_secrets(broken.empty() ? reply->error() : broken);
  }
  exchange.ended_ms = base::now_ms();
  if (abandoned && exchange.reply.is_null() && exchange.ended_ms - last_heard_ms > kSuspectSilenceMs) {
    exchange.error =
        fmt::format("{} was silent for {} s", provider_.shown_url(), (exchange.ended_ms - last_heard_ms) / 1000);
  }
  if (!exchange.reply.is_null()) ever_reached_ = true;
  const int status = broken.empty() ? exchange.status : kUnreachable;
  on_exchange(std::move(exchange));

  if (abandoned) return;
  if (reply && reply->streamed()) return broken.empty() ? call.end_stream() : void();
  if (!broken.empty()) {
    response_headers = {{"content-type", "application/json"}};
    whole_body = trajectories::anthropic_error("api_error", broken);
  }
  if (is_hopeless(status, failures)) response_headers["x-should-retry"] = "false";
  call.respond(status, response_headers, provider_.without_secrets(std::move(whole_body)));
}

}  // namespace opsmith::agents
