#include "agents/gateway/gateway.hpp"

#include <shared_mutex>

#include "base/hash.hpp"
#include "base/slots.hpp"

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

  const auto turn = client->one_try_at_a_time.take(client->stop.get_token());
  const TryAnswer answer = client->hooks.on_try(client->stop.get_token());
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
    const std::scoped_lock guard(client.mutex);
    ++client.traffic.requests;
    if (!exchange.reply.is_null()) {
      ++client.traffic.replies;
      client.traffic.outage.clear();
      client.failures_in_a_row = 0;
    } else if (!exchange.error.empty()) {
      // A conversation that the provider has taken so far, and now refuses, has outgrown the model.
      const bool own_doing =
          (exchange.status == 400 || exchange.status == 413) && exchange.request["messages"].size() > 2;
      client.traffic.outage = own_doing ? "" : exchange.error;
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
