#include "agents/providers/load_balancer.hpp"

#include <algorithm>
#include <tuple>

namespace opsmith::agents {
namespace {

using Kind = Fault::Kind;
using namespace std::chrono_literals;

/// Up to these, waiting is cheaper than filling another endpoint's cache.
constexpr auto kLongestWaitBeforeFailover = 20s;
constexpr int kMostFailuresBeforeFailover = 2;

bool is_persistent(Kind kind) {
  return kind == Kind::quota || kind == Kind::bad_key || kind == Kind::not_found;
}

std::chrono::milliseconds backoff_after(const Fault& fault, int failures) {
  if (fault.retry_after > 0ms) return fault.retry_after;
  const int factor = 1 << std::min(failures - 1, 10);
  return is_persistent(fault.kind) ? std::min<std::chrono::milliseconds>(10s * factor, 10min)
                                   : std::min<std::chrono::milliseconds>(250ms * factor, 1min);
}

bool has_room(const LoadBalancer::EndpointState& state, LoadBalancer::TimePoint now) {
  return now >= state.backoff_until && !state.probing && state.in_flight < static_cast<int>(state.limit);
}

}  // namespace

LoadBalancer::LoadBalancer(const std::vector<int>& concurrency) : generations_(concurrency.size()) {
  for (const int given : concurrency) {
    const int most = given > 0 ? given : kMostAtOnce;
    states_.push_back({most, static_cast<double>(most)});
  }
}

std::optional<LoadBalancer::Ticket> LoadBalancer::take(const Preferred& preferred, TimePoint now) {
  const auto load = [&](size_t index) {
    return std::tuple(index != preferred,
                      (states_[index].conversations + states_[index].in_flight) / states_[index].limit);
  };
  const bool stays = preferred && !states_.at(*preferred).is_down;
  std::optional<size_t> chosen;
  for (size_t index = 0; index < states_.size(); ++index) {
    if ((stays && index != preferred) || !has_room(states_[index], now)) continue;
    if (!chosen || load(index) < load(*chosen)) chosen = index;
  }
  if (!chosen) return std::nullopt;
  EndpointState& state = states_[*chosen];
  ++state.in_flight;
  state.probing = state.needs_probe;
  return Ticket{*chosen, generations_[*chosen]};
}

void LoadBalancer::accept(const Ticket& ticket, Preferred& preferred) {
  EndpointState& state = states_.at(ticket.endpoint_index);
  state.was_reached = true;
  if (is_current(ticket)) state.needs_probe = state.probing = state.is_down = false;
  unassign(preferred);
  preferred = ticket.endpoint_index;
  ++state.conversations;
}

void LoadBalancer::succeed(const Ticket& ticket) {
  EndpointState& state = states_.at(ticket.endpoint_index);
  state.has_answered = state.was_reached = true;
  if (!is_current(ticket)) return;
  state.fault.reset();
  state.failures = 0;
  state.needs_probe = state.probing = state.is_down = false;
  state.limit = std::min<double>(state.most, state.limit + 1 / state.limit);
}

bool LoadBalancer::fail(const Ticket& ticket, const Fault& fault, TimePoint now) {
  EndpointState& state = states_.at(ticket.endpoint_index);
  state.was_reached |= fault.kind != Kind::unreachable;
  const bool is_worse = is_persistent(fault.kind) && state.fault && !is_persistent(state.fault->kind);
  if (!is_current(ticket) && !is_worse) {
    state.backoff_until = std::max(state.backoff_until, now + fault.retry_after);
    return false;
  }
  ++generations_[ticket.endpoint_index];
  const std::chrono::milliseconds backoff = backoff_after(fault, ++state.failures);
  if (fault.kind == Kind::rate_limit) state.limit = std::max(1.0, std::min<double>(state.limit, state.in_flight) / 2);
  state.fault = fault;
  state.backoff_until = std::max(state.backoff_until, now + backoff);
  state.needs_probe = true;
  state.probing = false;
  state.is_down =
      is_persistent(fault.kind) || backoff > kLongestWaitBeforeFailover || state.failures > kMostFailuresBeforeFailover;
  return true;
}

void LoadBalancer::release(const Ticket& ticket) {
  EndpointState& state = states_.at(ticket.endpoint_index);
  --state.in_flight;
  if (is_current(ticket)) state.probing = false;
}

void LoadBalancer::unassign(Preferred& preferred) {
  if (preferred) --states_.at(*preferred).conversations;
  preferred.reset();
}

bool LoadBalancer::all_are_down() const {
  return std::all_of(states_.begin(), states_.end(), [](const EndpointState& state) { return state.is_down; });
}

}  // namespace opsmith::agents
