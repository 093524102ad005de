#include "agents/gateway/gateway.hpp"

#include <charconv>
#include <shared_mutex>
#include <thread>

#include "agents/gateway/side_requests.hpp"
#include "base/hash.hpp"
#include "base/time.hpp"

namespace opsmith::agents {
namespace {

std::string token_of(const HttpCall& call) {
  const std::string bearer = header(call.headers, "authorization");
  return bearer.starts_with("Bearer ") ? bearer.substr(7) : header(call.headers, "x-api-key");
}

}  // namespace

struct Gateway::Client {
  AttemptTraffic* attempt_traffic = nullptr;
  GatewayHooks hooks;
  std::stop_source stop;
  std::shared_mutex calls;  ///< Shared by each call in progress.
  base::Slots one_try_at_a_time{1};
  std::mutex mutex;  ///< For what follows.
  Traffic traffic;
  std::string recording_failure;
};

Gateway::Registration::Registration(Gateway& gateway, AttemptTraffic& attempt_traffic, GatewayHooks hooks)
    : gateway_(gateway), token_("opsmith-" + base::random_hex(24)), client_(std::make_shared<Client>()) {
  client_->attempt_traffic = &attempt_traffic;
  client_->hooks = std::move(hooks);
  const std::scoped_lock lock(gateway_.mutex_);
  gateway_.clients_[token_] = client_;
}

Traffic Gateway::Registration::close() {
  {
    const std::scoped_lock lock(gateway_.mutex_);
    gateway_.clients_.erase(token_);
  }
  client_->stop.request_stop();
  const std::scoped_lock no_calls_left(client_->calls);
  if (!client_->recording_failure.empty())
    client_->traffic.request_failure = {RequestFailure::Kind::refusal, client_->recording_failure};
  return client_->traffic;
}

Gateway::Gateway(Provider provider)
    : provider_(std::move(provider)), server_([this](HttpCall& call) { handle(call); }) {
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
  const base::LogScope scope(client->attempt_traffic->log_context);
  // No other route is passed on: the real key may be good for much else, such as files and batches.
  std::string route = call.method + ' ' + call.target;
  if (route.ends_with("?beta=true")) route.resize(route.find('?'));
  if (route == "POST /v1/messages") return relay(call, *client, Protocol::anthropic);
  if (route == "POST /v1/chat/completions") return relay(call, *client, Protocol::openai);
  if (route == "POST /v1/messages/count_tokens")
    return count_tokens(call, pool_, *client->attempt_traffic, client->stop.get_token());
  if (route == "GET /v1/models") return list_models(call);
  if (route == std::string("POST ") + kTryRoute) return answer_try(call, *client);
  refuse(call, 404, "the gateway has no such route");
}

void Gateway::list_models(HttpCall& call) const {
  Json models = Json::array();
  if (!provider_.model.empty()) models.push_back({{"id", provider_.model}, {"object", "model"}, {"type", "model"}});
  call.respond(200, {{"content-type", "application/json"}}, base::dump(Json{{"object", "list"}, {"data", models}}));
}

void Gateway::answer_try(HttpCall& call, Client& client) {
  TryRequest request;
  if (const std::string number = header(call.headers, kCaseHeader); !number.empty()) {
    const char* const end = number.data() + number.size();
    const auto [rest, error] = std::from_chars(number.data(), end, request.case_number.emplace());
    if (error != std::errc() || rest != end) return refuse(call, 400, "a case is named by its number");
  }
  {
    const std::scoped_lock lock(client.mutex);
    ++client.traffic.tries;
  }
  const ActivityMonitor::Wait wait(client.attempt_traffic->activity, ActivityMonitor::Wait::For::judge);
  // Models often give a command too little time. Nobody waits for that try, and it must not hold up the next.
  std::stop_source cancelled;
  const std::stop_callback when_closed(client.stop.get_token(), [&] { cancelled.request_stop(); });
  const std::jthread watcher([&](const std::stop_token& answered) {
    while (base::sleep_for(std::chrono::milliseconds(100), answered)) {
      if (call.client_has_gone()) cancelled.request_stop();
    }
  });
  const auto slot = client.one_try_at_a_time.take(cancelled.get_token());
  const TryAnswer answer = client.hooks.on_try(request, cancelled.get_token());
  call.respond(
      200, {{"content-type", "application/json"}},
      base::dump(Json{{"exit_code", answer.exit_code}, {"feedback", answer.feedback}, {"verdict", answer.verdict}}));
}

void Gateway::relay(HttpCall& call, Client& client, Protocol protocol) {
  std::unique_lock lock(client.mutex);
  const std::string recording_failure = client.recording_failure;
  ++client.traffic.requests;
  lock.unlock();
  if (!recording_failure.empty()) return refuse(call, 402, recording_failure);

  const std::string sources = client.hooks.digest_workspace();  // Before the reply can change them.
  const auto on_try_ended = [&](const ModelRequest& request, trajectories::Exchange exchange, const Charge& charge) {
    exchange.sources = sources;
    record(client, request, std::move(exchange), charge);
  };
  const auto on_outcome = [&](const RequestFailure& failure) {
    const std::scoped_lock guard(client.mutex);
    client.traffic.request_failure = failure;
    if (!failure.reason.empty()) client.hooks.on_request_failure(failure);
  };
  Relay(provider_, pool_, *client.attempt_traffic, call, client.stop.get_token(), {on_try_ended, on_outcome})
      .run(protocol);
}

void Gateway::record(Client& client, const ModelRequest& request, trajectories::Exchange exchange,
                     const Charge& charge) {
  if (exchange.caller.session.empty()) exchange.caller.session = client.hooks.session;
  std::string failure;
  try {
    if (charge.spend.usage.total() > 0) client.hooks.on_charge(charge);
    if (recording_ != nullptr) {
      const auto slot = parsed_at_once_.take({});
      exchange.request = request.as_messages();
      recording_->add(client.hooks.attempt, std::move(exchange));
    }
  } catch (const std::exception& error) {
    failure = std::string("cannot record the conversation: ") + error.what();
    base::log(base::LogLevel::error, "{}", failure);
  }
  const std::scoped_lock lock(client.mutex);
  client.traffic.replies += static_cast<int>(charge.spend.turns);
  if (!failure.empty()) client.recording_failure = failure;
}

}  // namespace opsmith::agents
