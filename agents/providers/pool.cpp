#include "agents/providers/pool.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace opsmith::agents {
namespace {

using namespace std::chrono_literals;
using Kind = Fault::Kind;

constexpr auto kReviewPeriod = 100ms;

std::vector<int> limits_of(const Provider& provider) {
  std::vector<int> limits;
  limits.reserve(provider.endpoints.size());
  for (const Endpoint& endpoint : provider.endpoints) limits.push_back(endpoint.concurrency);
  return limits;
}

int64_t wall_time_ms(LoadBalancer::TimePoint when) {
  return base::now_ms() + std::chrono::ceil<std::chrono::milliseconds>(when - std::chrono::steady_clock::now()).count();
}

// Waiting outlasts an outage, but would hide a wrong key or address until morning.
bool is_misconfigured(const LoadBalancer::EndpointState& state, const Endpoint& endpoint) {
  if (!state.is_down || state.has_answered) return false;
  if (state.fault->kind == Kind::bad_key) return endpoint.key_file.empty();
  return !state.answered_in_earlier_run && (!state.was_reached || state.fault->kind == Kind::not_found);
}

}  // namespace

Pool::Affinity::~Affinity() {
  const std::scoped_lock lock(pool_.mutex_);
  pool_.balancer_.unassign(preferred_);
}

Pool::Permit::Permit(Affinity& affinity, LoadBalancer::Ticket ticket)
    : pool_(affinity.pool_), affinity_(affinity), ticket_(ticket), endpoint_(pool_.endpoints_[ticket.endpoint_index]) {}

Pool::Permit::~Permit() {
  const std::scoped_lock lock(pool_.mutex_);
  pool_.balancer_.release(ticket_);
  pool_.grant();
}

bool Pool::Permit::endpoint_has_answered() const {
  const std::scoped_lock lock(pool_.mutex_);
  const LoadBalancer::EndpointState& state = pool_.balancer_.endpoint_states()[ticket_.endpoint_index];
  return state.has_answered || state.answered_in_earlier_run;
}

void Pool::Permit::accepted() {
  const std::scoped_lock lock(pool_.mutex_);
  pool_.balancer_.accept(ticket_, affinity_.preferred_);
  pool_.grant();
}

void Pool::Permit::succeeded() {
  std::unique_lock lock(pool_.mutex_);
  const LoadBalancer::EndpointState& state = pool_.balancer_.endpoint_states()[ticket_.endpoint_index];
  const bool was_unhealthy = state.fault && (state.fault->kind != Kind::rate_limit || state.failures > 1);
  pool_.balancer_.succeed(ticket_);
  if (!state.fault) pool_.paused_since_.reset();
  if (!was_unhealthy || state.fault) return;
  lock.unlock();
  const std::string line = endpoint_->name + " answers again";
  base::log(base::LogLevel::info, "{}", line);
  pool_.on_health_change(line);
}

void Pool::Permit::failed(const Fault& fault) {
  std::unique_lock lock(pool_.mutex_);
  const LoadBalancer::EndpointState& state = pool_.balancer_.endpoint_states()[ticket_.endpoint_index];
  const bool is_another_kind = !state.fault || state.fault->kind != fault.kind;
  const Clock::time_point now = Clock::now();
  if (!pool_.balancer_.fail(ticket_, fault, now)) return;
  if (!pool_.paused_since_ && pool_.balancer_.all_are_down()) {
    pool_.paused_since_ = now;
    base::log(base::LogLevel::warn, "no endpoint works, so model requests wait");
  }
  if (!is_another_kind) return;
  std::string backoff =
      "next try in " + base::clock_time(std::chrono::ceil<std::chrono::seconds>(state.backoff_until - now).count());
  if (fault.kind == Kind::rate_limit) backoff += fmt::format(", then {} at once", static_cast<int>(state.limit));
  lock.unlock();
  base::log(base::LogLevel::info, "{}: {}", endpoint_->name, backoff);  // The relay has logged the fault.
  pool_.on_health_change(fmt::format("{}: {}; {}", endpoint_->name, fault.describe(), backoff));
}

Pool::Pool(const Provider& provider)
    : longest_pause_(provider.longest_pause), model_(provider.model), balancer_(limits_of(provider)) {
  for (const Endpoint& endpoint : provider.endpoints) {
    endpoints_.push_back(std::make_shared<Endpoint>(endpoint));
    keys_seen_.insert(endpoint.key);
  }
}

void Pool::expect_answers_from(const std::set<std::string>& names) {
  const std::scoped_lock lock(mutex_);
  for (size_t index = 0; index < endpoints_.size(); ++index) {
    if (names.contains(endpoints_[index]->name)) balancer_.expect_answers(index);
  }
}

size_t Pool::end_backoffs() {
  const std::scoped_lock lock(mutex_);
  size_t failed = 0;
  for (size_t index = 0; index < endpoints_.size(); ++index) {
    if (!balancer_.endpoint_states()[index].fault) continue;
    balancer_.end_backoff(index);
    ++failed;
  }
  grant();
  return failed;
}

Pool::Permit Pool::take(Affinity& affinity, const std::function<bool()>& is_cancelled) {
  std::unique_lock lock(mutex_);
  if (endpoints_.empty()) throw NoEndpointLeft("opsmith was given no model endpoint and no key");
  const auto waiter = waiters_.emplace(waiters_.end(), affinity);
  try {
    for (grant(); !waiter->ticket; waiter->granted.wait_for(lock, kReviewPeriod)) {
      if (is_cancelled()) throw base::Stopped();
      throw_if_no_endpoint_left();
      if (Clock::now() < next_review_) continue;
      next_review_ = Clock::now() + kReviewPeriod;
      replace_refused_keys();
      grant();
      if (waiter->ticket) break;
    }
  } catch (const std::exception&) {
    waiters_.erase(waiter);
    throw;
  }
  const LoadBalancer::Ticket ticket = *waiter->ticket;
  waiters_.erase(waiter);
  return {affinity, ticket};
}

void Pool::grant() {
  const Clock::time_point now = Clock::now();
  for (Waiter& waiter : waiters_) {
    if (waiter.ticket) continue;
    waiter.ticket = balancer_.take(waiter.affinity.preferred_, now);
    if (waiter.ticket) waiter.granted.notify_one();
  }
}

// So that a paused campaign goes on as soon as someone has put a new key in the file.
void Pool::replace_refused_keys() {
  for (size_t index = 0; index < endpoints_.size(); ++index) {
    const std::optional<Fault>& fault = balancer_.endpoint_states()[index].fault;
    const bool wants_key = fault && (fault->kind == Kind::bad_key || fault->kind == Kind::quota);
    if (!wants_key || endpoints_[index]->key_file.empty()) continue;
    std::vector<std::string> keys;
    try {
      keys = read_key_file(endpoints_[index]->key_file);
    } catch (const base::Error&) {
      continue;  // It may be half written.
    }
    std::ranges::for_each(keys, base::hide_from_log);
    const auto unused =
        std::find_if(keys.begin(), keys.end(), [&](const std::string& key) { return !keys_seen_.contains(key); });
    if (unused == keys.end()) continue;
    auto renewed = std::make_shared<Endpoint>(*endpoints_[index]);
    renewed->use_key(*unused);
    keys_seen_.insert(*unused);
    endpoints_[index] = std::move(renewed);
    balancer_.end_backoff(index);
    base::log(base::LogLevel::info, "{} takes a new key from {}", endpoints_[index]->name,
              endpoints_[index]->key_file.native());
  }
}

void Pool::throw_if_no_endpoint_left() {
  if (!balancer_.all_are_down()) return;
  bool all_misconfigured = true;
  for (size_t index = 0; index < endpoints_.size(); ++index) {
    all_misconfigured &= is_misconfigured(balancer_.endpoint_states()[index], *endpoints_[index]);
  }
  if (all_misconfigured) throw NoEndpointLeft("no endpoint has ever answered: " + describe_faults());
  if (paused_since_ && Clock::now() - *paused_since_ >= longest_pause_) {
    throw NoEndpointLeft(fmt::format("no endpoint has worked for {} s: {}", longest_pause_.count(), describe_faults()));
  }
}

std::string Pool::describe_faults() const {
  constexpr size_t kMostShown = 4;
  std::vector<std::string> faults;
  for (size_t index = 0; index < std::min(endpoints_.size(), kMostShown); ++index) {
    faults.push_back(endpoints_[index]->name + ": " + balancer_.endpoint_states()[index].fault->describe());
  }
  if (endpoints_.size() > kMostShown) faults.push_back(fmt::format("and {} more", endpoints_.size() - kMostShown));
  return base::join(faults, "; ");
}

std::shared_ptr<const Endpoint> Pool::preferred_endpoint(const Affinity& affinity) const {
  const std::scoped_lock lock(mutex_);
  const size_t preferred = affinity.preferred_.value_or(0);
  return preferred < endpoints_.size() && !balancer_.endpoint_states()[preferred].fault ? endpoints_[preferred]
                                                                                        : nullptr;
}

PoolStatus Pool::status() const {
  const std::scoped_lock lock(mutex_);
  PoolStatus status;
  for (size_t index = 0; index < endpoints_.size(); ++index) {
    const LoadBalancer::EndpointState& state = balancer_.endpoint_states()[index];
    status.endpoints.push_back({endpoints_[index]->name, endpoints_[index]->model_for(model_),
                                state.fault ? state.fault->describe() : "",
                                state.fault ? wall_time_ms(state.backoff_until) : 0, state.in_flight,
                                state.limit < LoadBalancer::kMostAtOnce ? static_cast<int>(state.limit) : 0});
  }
  if (!endpoints_.empty() && balancer_.all_are_down()) status.pause = "no endpoint works: " + describe_faults();
  return status;
}

}  // namespace opsmith::agents
