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

int64_t wall_time_ms(Rota::TimePoint when) {
  return base::now_ms() + std::chrono::ceil<std::chrono::milliseconds>(when - std::chrono::steady_clock::now()).count();
}

// Waiting rides out an outage, but would hide a wrong key or address until morning.
bool is_misconfigured(const Rota::Lane& lane, const Endpoint& endpoint) {
  if (!lane.is_down || lane.has_answered) return false;
  if (lane.fault->kind == Kind::bad_key) return endpoint.key_file.empty();
  return !lane.answered_in_earlier_run && (!lane.was_reached || lane.fault->kind == Kind::not_found);
}

}  // namespace

Pool::Residence::~Residence() {
  const std::scoped_lock lock(pool_.mutex_);
  pool_.rota_.leave(home_);
}

Pool::Turn::Turn(Residence& residence, Rota::Ticket ticket)
    : pool_(residence.pool_), residence_(residence), ticket_(ticket), endpoint_(pool_.endpoints_[ticket.lane]) {}

Pool::Turn::~Turn() {
  const std::scoped_lock lock(pool_.mutex_);
  pool_.rota_.release(ticket_);
  pool_.grant();
}

bool Pool::Turn::endpoint_has_answered() const {
  const std::scoped_lock lock(pool_.mutex_);
  const Rota::Lane& lane = pool_.rota_.lanes()[ticket_.lane];
  return lane.has_answered || lane.answered_in_earlier_run;
}

void Pool::Turn::accepted() {
  const std::scoped_lock lock(pool_.mutex_);
  pool_.rota_.accept(ticket_, residence_.home_);
  pool_.grant();
}

void Pool::Turn::succeeded() {
  std::unique_lock lock(pool_.mutex_);
  const Rota::Lane& lane = pool_.rota_.lanes()[ticket_.lane];
  const bool was_ill = lane.fault && (lane.fault->kind != Kind::rate_limit || lane.failures > 1);
  pool_.rota_.succeed(ticket_);
  if (!lane.fault) pool_.paused_since_.reset();
  if (!was_ill || lane.fault) return;
  lock.unlock();
  pool_.on_news(endpoint_->name + " answers again");
}

void Pool::Turn::failed(const Fault& fault) {
  std::unique_lock lock(pool_.mutex_);
  const Rota::Lane& lane = pool_.rota_.lanes()[ticket_.lane];
  const bool is_another_kind = !lane.fault || lane.fault->kind != fault.kind;
  const Clock::time_point now = Clock::now();
  if (!pool_.rota_.fail(ticket_, fault, now)) return;
  if (!pool_.paused_since_ && pool_.rota_.all_are_down()) pool_.paused_since_ = now;
  if (!is_another_kind) return;
  std::string line =
      fmt::format("{}: {}; next try in {}", endpoint_->name, fault.describe(),
                  base::clock_time(std::chrono::ceil<std::chrono::seconds>(lane.rests_until - now).count()));
  if (fault.kind == Kind::rate_limit) line += fmt::format(", then {} at once", static_cast<int>(lane.limit));
  lock.unlock();
  pool_.on_news(line);
}

Pool::Pool(const Provider& provider)
    : longest_pause_(provider.longest_pause), model_(provider.model), rota_(limits_of(provider)) {
  for (const Endpoint& endpoint : provider.endpoints) {
    endpoints_.push_back(std::make_shared<Endpoint>(endpoint));
    keys_seen_.insert(endpoint.key);
  }
}

void Pool::expect_answers_from(const std::set<std::string>& names) {
  const std::scoped_lock lock(mutex_);
  for (size_t index = 0; index < endpoints_.size(); ++index) {
    if (names.contains(endpoints_[index]->name)) rota_.expect_answers(index);
  }
}

Pool::Turn Pool::take(Residence& residence, const std::function<bool()>& is_unwanted) {
  std::unique_lock lock(mutex_);
  if (endpoints_.empty()) throw NoEndpointLeft("opsmith was given no model endpoint and no key");
  const auto waiter = waiters_.emplace(waiters_.end(), residence);
  try {
    for (grant(); !waiter->ticket; waiter->granted.wait_for(lock, kReviewPeriod)) {
      if (is_unwanted()) throw base::Stopped();
      throw_if_hopeless();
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
  const Rota::Ticket ticket = *waiter->ticket;
  waiters_.erase(waiter);
  return {residence, ticket};
}

void Pool::grant() {
  const Clock::time_point now = Clock::now();
  for (Waiter& waiter : waiters_) {
    if (waiter.ticket) continue;
    waiter.ticket = rota_.take(waiter.residence.home_, now);
    if (waiter.ticket) waiter.granted.notify_one();
  }
}

// So that a paused campaign goes on as soon as someone has put a new key in the file.
void Pool::replace_refused_keys() {
  for (size_t index = 0; index < endpoints_.size(); ++index) {
    const std::optional<Fault>& fault = rota_.lanes()[index].fault;
    const bool wants_key = fault && (fault->kind == Kind::bad_key || fault->kind == Kind::quota);
    if (!wants_key || endpoints_[index]->key_file.empty()) continue;
    std::vector<std::string> keys;
    try {
      keys = read_key_file(endpoints_[index]->key_file);
    } catch (const base::Error&) {
      continue;  // It may be half written.
    }
    const auto unused =
        std::find_if(keys.begin(), keys.end(), [&](const std::string& key) { return !keys_seen_.contains(key); });
    if (unused == keys.end()) continue;
    auto renewed = std::make_shared<Endpoint>(*endpoints_[index]);
    renewed->use_key(*unused);
    keys_seen_.insert(*unused);
    endpoints_[index] = std::move(renewed);
    rota_.end_rest(index);
  }
}

void Pool::throw_if_hopeless() {
  if (!rota_.all_are_down()) return;
  bool all_misconfigured = true;
  for (size_t index = 0; index < endpoints_.size(); ++index) {
    all_misconfigured &= is_misconfigured(rota_.lanes()[index], *endpoints_[index]);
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
    faults.push_back(endpoints_[index]->name + ": " + rota_.lanes()[index].fault->describe());
  }
  if (endpoints_.size() > kMostShown) faults.push_back(fmt::format("and {} more", endpoints_.size() - kMostShown));
  return base::join(faults, "; ");
}

std::shared_ptr<const Endpoint> Pool::home_of(const Residence& residence) const {
  const std::scoped_lock lock(mutex_);
  const size_t home = residence.home_.value_or(0);
  return home < endpoints_.size() && !rota_.lanes()[home].fault ? endpoints_[home] : nullptr;
}

PoolStatus Pool::status() const {
  const std::scoped_lock lock(mutex_);
  PoolStatus status;
  for (size_t index = 0; index < endpoints_.size(); ++index) {
    const Rota::Lane& lane = rota_.lanes()[index];
    status.endpoints.push_back({endpoints_[index]->name, endpoints_[index]->model_for(model_),
                                lane.fault ? lane.fault->describe() : "",
                                lane.fault ? wall_time_ms(lane.rests_until) : 0, lane.in_flight,
                                lane.limit < Rota::kMostAtOnce ? static_cast<int>(lane.limit) : 0});
  }
  if (!endpoints_.empty() && rota_.all_are_down()) status.pause = "no endpoint works: " + describe_faults();
  return status;
}

}  // namespace opsmith::agents
