#include "agents/gateway/gateway.hpp"

#include <re2/re2.h>

#include <shared_mutex>
#include <thread>

#include "base/hash.hpp"
#include "base/slots.hpp"
#include "base/time.hpp"

namespace opsmith::agents {
namespace {

std::string token_of(const HttpCall& call) {
  const std::string bearer = header(call.headers, "authorization");
  return bearer.starts_with("Bearer ") ? bearer.substr(7) : header(call.headers, "x-api-key");
}

// The real key may be good for much else, such as files and batches.
bool is_model_route(std::string_view target) {
  if (target.ends_with("?beta=true")) target.remove_suffix(10);
  return target == "/v1/messages" || target == "/v1/messages/count_tokens";
}

// That is the agent's own doing. Any other refusal, such as a 400 for want of credit, is not.
bool has_outgrown_the_model(const trajectories::Exchange& exchange) {
  static const RE2 kTooLong("(?i)too long|context (window|length)|token limit|maximum allowed length");
  return exchange.status == 413 || (exchange.status == 400 && RE2::PartialMatch(exchange.error, kTooLong));
}

}  // namespace

struct Gateway::Client {
  GatewayHooks hooks;
  std::stop_source stop;
  std::shared_mutex calls;  ///< Shared by each call in progress.
  base::Slots one_try_at_a_time{1};
  std::mutex mutex;  ///< For what follows.
  Traffic traffic;
  int failures_in_a_row = 0;
  std::string recording_failure;
};

Gateway::Pass::Pass(Gateway& gateway, GatewayHooks hooks)
    : gateway_(gateway), token_("opsmith-" + base::random_hex(24)), client_(std::make_shared<Client>()) {
  client_->hooks = std::move(hooks);
  const std::scoped_lock lock(gateway_.mutex_);
  gateway_.clients_[token_] = client_;
}

Traffic Gateway::Pass::close() {
  {
    const std::scoped_lock lock(gateway_.mutex_);
    gateway_.clients_.erase(token_);
  }
  client_->stop.request_stop();
  const std::scoped_lock no_calls_left(client_->calls);
  if (!client_->recording_failure.empty()) client_->traffic.outage = client_->recording_failure;
  return client_->traffic;
}

Gateway::Gateway(Provider provider) : relay_(std::move(provider)), server_([this](HttpCall& call) { handle(call); }) {
  server_.listen_on_socket(socket());
}

void Gateway::handle(HttpCall& call) {
  std::shared_ptr<Client> client;
  std::shared_lock<std::shared_mutex> in_progress;
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = clients_.find(token_of(call)); found != clients_.end()) {
      client = found->second;
      in_progress = std::shared_lock(client->calls);
    }
  }
  if (!client) return refuse(call, 401, "this is opsmith's gateway, which serves only its own agents");
  if (call.method == "POST" && is_model_route(call.target)) return relay(call, *client);
  if (call.method != "POST" || call.target != kTryRoute) return refuse(call, 404, "the gateway has no such route");
  answer_try(call, *client);
}

void Gateway::answer_try(HttpCall& call, Client& client) {
  {
    const std::scoped_lock lock(client.mutex);
    ++client.traffic.tries;
  }
  // Models often give a command too little time. Nobody waits for that try, and it must not hold up the next.
  std::stop_source unwanted;
  const std::stop_callback when_closed(client.stop.get_token(), [&] { unwanted.request_stop(); });
  const std::jthread watcher([&](const std::stop_token& answered) {
    while (base::sleep_for(std::chrono::milliseconds(100), answered)) {
      if (call.client_has_gone()) unwanted.request_stop();
    }
  });
  const auto turn = client.one_try_at_a_time.take(unwanted.get_token());
  const TryAnswer answer = client.hooks.on_try(unwanted.get_token());
  call.respond(200, {{"content-type", "text/plain"}, {"x-exit-code", std::to_string(answer.exit_code)}},
               answer.feedback);
}

void Gateway::relay(HttpCall& call, Client& client) {
  std::unique_lock lock(client.mutex);
  const int failures = client.failures_in_a_row;
  const std::string recording_failure = client.recording_failure;
  lock.unlock();
  if (!recording_failure.empty()) return refuse(call, 402, recording_failure);

  relay_.relay(call, failures, client.stop.get_token(), [&](trajectories::Exchange exchange) {
    if (exchange.caller.purpose == "auxiliary" && exchange.reply.is_null()) return;  // Such as a token count.
    if (exchange.caller.session.empty()) exchange.caller.session = client.hooks.session;
    const std::scoped_lock guard(client.mutex);
    ++client.traffic.requests;
    if (!exchange.reply.is_null()) {
      ++client.traffic.replies;
      client.traffic.outage.clear();
      client.failures_in_a_row = 0;
    } else if (!exchange.error.empty()) {
      client.traffic.outage = has_outgrown_the_model(exchange) ? "" : exchange.error;
      if (client.failures_in_a_row++ == 0) client.hooks.on_provider_error(exchange.error);
    }
    try {
      if (recording_ != nullptr) recording_->add(client.hooks.attempt, std::move(exchange));
    } catch (const std::exception& failure) {
      client.recording_failure = std::string("cannot record the conversation: ") + failure.what();
    }
  });
}

}  // namespace opsmith::agents
