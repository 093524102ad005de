#include "agents/gateway/relay.hpp"

#include "agents/gateway/side_requests.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace opsmith::agents {
namespace {

/// Claude Code stops at this status. On a 400 it would rewrite its history and try again.
constexpr int kStopAsking = 402;
constexpr int kMalformed = 422;
constexpr int kServerErrorsBeforeProbe = 4;
constexpr int kMostBadReplies = 4;
/// Of an error's text. The rest may name the request.
constexpr size_t kComparedErrorBytes = 32;

trajectories::Caller identify(const HttpCall& call) {
  const auto claude = [&](const char* name) { return header(call.headers, std::string("x-claude-code-") + name); };
  trajectories::Caller caller{.session = claude("session-id"),
                              .agent = claude("agent-id"),
                              .parent_agent = claude("parent-agent-id"),
                              .agent_type = claude("agent-type"),
                              .purpose = claude("request-class"),
                              .after_compaction = !claude("context-compacted").empty()};
  if (caller.purpose.empty()) caller.purpose = caller.agent.empty() ? "main" : "subagent";
  return caller;
}

}  // namespace

Relay::Relay(const Provider& provider, Pool& pool, AttemptTraffic& attempt_traffic, HttpCall& call,
             std::stop_token stop, Hooks hooks)
    : provider_(provider),
      pool_(pool),
      traffic_(attempt_traffic),
      call_(call),
      stop_(std::move(stop)),
      hooks_(std::move(hooks)),
      caller_(identify(call)) {}

Relay::~Relay() {
  for (Account* account : open_accounts_) account->close_request();
}

void Relay::run(Protocol protocol) {
  std::string body = call_.read_body();
  try {
    const ModelRequest request(std::move(body), protocol);
    if (is_stuck(request)) {
      return give_up(kStopAsking,
                     {RequestFailure::Kind::repetition,
                      fmt::format("the model repeated the same tool calls, with the same results, {} times",
                                  RepetitionDetector::kMostTimes)});
    }
    ActivityMonitor::Wait wait(traffic_.activity, ActivityMonitor::Wait::For::provider);
    for (int tries = 1; open_accounts() && !try_once(request, wait); ++tries) {
      wait.failed();
      base::log(base::LogLevel::info, "the model request is sent again (retry {})", tries);
    }
  } catch (const NoEndpointLeft& failure) {
    give_up(kStopAsking, {provider_.is_configured() ? RequestFailure::Kind::no_endpoint : RequestFailure::Kind::refusal,
                          failure.what()});
  } catch (const base::Stopped&) {
    // Unless its round was ended, the agent has timed out.
    if (!stop_.stop_requested() || !pool_.status().pause.empty()) {
      hooks_.on_outcome({RequestFailure::Kind::transient, last_fault_.empty() ? "no endpoint was free" : last_fault_});
    }
  } catch (const base::Error& failure) {
    base::log(base::LogLevel::warn, "the gateway refuses a malformed request: {}", failure.what());
    refuse(call_, kMalformed, failure.what());
  }
}

bool Relay::is_stuck(const ModelRequest& request) {
  const std::scoped_lock lock(traffic_.mutex);
  return is_a_turn() && traffic_.repetitions[caller_.agent].is_stuck(request);
}

// Before each try, because one that fails may cost tokens too.
bool Relay::open_accounts() {
  for (Account* account : std::exchange(open_accounts_, {})) account->close_request();
  for (Account* account : {&traffic_.account, &traffic_.campaign}) {
    const std::string exhausted = account->open_request();
    if (exhausted.empty()) {
      open_accounts_.push_back(account);
    } else if (account == &traffic_.account) {
      give_up(kStopAsking, {RequestFailure::Kind::attempt_budget, "the attempt's " + exhausted + " is spent"});
      return false;
    } else {
      give_up(kStopAsking, {RequestFailure::Kind::campaign_budget, "the campaign's " + exhausted + " is spent"});
      return false;
    }
  }
  return true;
}

bool Relay::try_once(const ModelRequest& request, ActivityMonitor::Wait& wait) {
  Pool::Permit permit =
      pool_.take(traffic_.affinity, [&] { return stop_.stop_requested() || call_.client_has_gone(); });
  const Endpoint& endpoint = permit.endpoint();
  std::unique_lock lock(traffic_.mutex);
  EndpointQuirks& quirks = traffic_.quirks[{endpoint.name, caller_.agent}];
  Transfer transfer(call_, request, endpoint, quirks, is_a_turn());
  lock.unlock();

  const int64_t started_ms = base::now_ms();
  Charge charged;
  wait.sent();
  transfer.run(stop_,
               {.on_begun = [&] { permit.accepted(); },
                .on_progress = [&] { wait.received(); },
                .on_ended = [&](const trajectories::Usage& usage,
                                bool answered) { charged = charge(endpoint, transfer.model(), usage, answered); }});
  const std::optional<Fault>& fault = transfer.fault();
  base::log(base::LogLevel::debug, "model request: endpoint={} model={} status={} tokens_in={} tokens_out={} ms={}",
            endpoint.name, transfer.model(), transfer.status(), charged.spend.usage.prompt(),
            charged.spend.usage.output, base::now_ms() - started_ms);
  if (fault) base::log(base::LogLevel::warn, "provider fault at {}: {}", endpoint.name, fault->describe());
  const bool is_final = fault && is_the_requests_fault(*fault, request, permit);
  if (!transfer.message().is_null()) permit.succeeded();
  std::optional<trajectories::SampledTokens> tokens = transfer.tokens();
  lock.lock();
  if (!transfer.message().is_null()) quirks.dialect.note_reply(!tokens && transfer.has_seen_token_ids());
  quirks.holds_replies |= fault && fault->kind == Fault::Kind::bad_reply;
  if (is_a_turn() && !transfer.message().is_null()) traffic_.repetitions[caller_.agent].note_reply(transfer.message());
  lock.unlock();
  hooks_.on_try_ended(request,
                      {.caller = caller_,
                       .reply = transfer.message(),
                       .status = transfer.status(),
                       .error = fault ? fault->text : "",
                       .started_ms = started_ms,
                       .ended_ms = base::now_ms(),
                       .protocol = endpoint.protocol,
                       .endpoint = endpoint.name,
                       .model = transfer.model(),
                       .sampling = transfer.sampling(),
                       .tokens = std::move(tokens)},
                      charged);

  const bool may_try_again = !transfer.agent_has_seen_some() && !transfer.agent_has_left();
  if (!transfer.message().is_null()) {
    hooks_.on_outcome({});
  } else if (!fault) {
    if (!wait.is_suspect()) return true;
    wait.failed();
    base::log(base::LogLevel::warn, "the agent gave up on {}, which fell silent", endpoint.name);
    hooks_.on_outcome({RequestFailure::Kind::transient, endpoint.name + " fell silent"});
  } else if (!is_final) {
    wait.failed();
    last_fault_ = fault->text;
    if (may_try_again) return false;
    hooks_.on_outcome({RequestFailure::Kind::transient, fault->text});
  } else {
    lock.lock();
    request.show_to(quirks.dialect, endpoint);
    if (quirks.dialect.learn_from(*fault) && may_try_again) return false;
    lock.unlock();
    last_fault_ = fault->text;
    if (may_try_again && deserves_another_try(*fault, request, permit)) return false;
    const bool is_context_full = fault->kind == Fault::Kind::context_full;
    hooks_.on_outcome({is_context_full ? RequestFailure::Kind::none : RequestFailure::Kind::refusal, fault->text});
  }
  transfer.conclude();
  return true;
}

Charge Relay::charge(const Endpoint& endpoint, const std::string& model, const trajectories::Usage& usage,
                     bool answered) {
  const Spend spend{answered ? 1 : 0, usage, endpoint.price ? endpoint.price->of(usage) : 0};
  for (Account* account : open_accounts_) account->charge(spend);
  if (answered) open_accounts_.clear();
  return {endpoint.name, model, spend};
}

// If it is the endpoint's, the pool is told.
bool Relay::is_the_requests_fault(const Fault& fault, const ModelRequest& request, Pool::Permit& permit) {
  if (fault.kind == Fault::Kind::bad_reply) return ++bad_replies_ == kMostBadReplies;
  // A side request for a model that the endpoint lacks says nothing about the campaign's.
  const bool is_for_another_model =
      provider_.model.empty() ? caller_.purpose != "main" : request.model() != provider_.model;
  if (!fault.is_the_endpoints() ||
      (is_for_another_model && (fault.kind == Fault::Kind::not_found || fault.status == 403) &&
       fault.kind != Fault::Kind::quota)) {
    return true;
  }
  // A request that crashes the server every time would be taken for an outage, and pause the campaign for good.
  if (fault.status == 500 && fault.kind == Fault::Kind::outage && ++server_errors_ >= kServerErrorsBeforeProbe) {
    if (endpoint_is_healthy_) return true;
    if (probe(permit.endpoint(), request).empty()) {
      endpoint_is_healthy_ = true;
      permit.succeeded();
      return false;
    }
    server_errors_ = 0;
  }
  permit.failed(fault);
  return false;
}

// Some proxies give 400 for their own troubles. An endpoint that refuses any question in the same words is out.
bool Relay::deserves_another_try(Fault refusal, const ModelRequest& request, Pool::Permit& permit) {
  if (refusal.kind != Fault::Kind::bad_request || endpoint_is_healthy_ || !permit.endpoint_has_answered()) return false;
  endpoint_is_healthy_ = !probe(permit.endpoint(), request).starts_with(refusal.text.substr(0, kComparedErrorBytes));
  refusal.kind = Fault::Kind::outage;
  if (!endpoint_is_healthy_) permit.failed(refusal);
  return true;
}

std::string Relay::probe(const Endpoint& endpoint, const ModelRequest& request) const try {
  probe_endpoint(endpoint, request.model(), stop_);
  return "";
} catch (const std::exception& failure) {
  return failure.what();
}

void Relay::give_up(int status, const RequestFailure& failure) {
  base::log(base::LogLevel::warn, "the gateway refuses a request: {}", failure.reason);
  hooks_.on_outcome(failure);
  refuse(call_, status, failure.reason);
}

}  // namespace opsmith::agents
