#include "agents/providers/rota.hpp"

#include <algorithm>
#include <tuple>

namespace opsmith::agents {
namespace {

using Kind = Fault::Kind;
using namespace std::chrono_literals;

/// Up to these, waiting is cheaper than filling another endpoint's cache.
constexpr auto kLongestWaitAtHome = 20s;
constexpr int kMostFailuresAtHome = 2;

bool is_lasting(Kind kind) {
  return kind == Kind::quota || kind == Kind::bad_key || kind == Kind::not_found;
}

std::chrono::milliseconds rest_after(const Fault& fault, int failures) {
  if (fault.retry_after > 0ms) return fault.retry_after;
  const int factor = 1 << std::min(failures - 1, 10);
  return is_lasting(fault.kind) ? std::min<std::chrono::milliseconds>(10s * factor, 10min)
                                : std::min<std::chrono::milliseconds>(250ms * factor, 1min);
}

bool has_room(const Rota::Lane& lane, Rota::TimePoint now) {
  return now >= lane.rests_until && !lane.probing && lane.in_flight < static_cast<int>(lane.limit);
}

}  // namespace

Rota::Rota(const std::vector<int>& concurrency) : eras_(concurrency.size()) {
  for (const int given : concurrency) {
    const int most = given > 0 ? given : kMostAtOnce;
    lanes_.push_back({most, static_cast<double>(most)});
  }
}

std::optional<Rota::Ticket> Rota::take(const Home& home, TimePoint now) {
  const auto load = [&](size_t index) {
    return std::tuple(index != home, (lanes_[index].conversations + lanes_[index].in_flight) / lanes_[index].limit);
  };
  const bool stays = home && !lanes_.at(*home).is_down;
  std::optional<size_t> chosen;
  for (size_t index = 0; index < lanes_.size(); ++index) {
    if ((stays && index != home) || !has_room(lanes_[index], now)) continue;
    if (!chosen || load(index) < load(*chosen)) chosen = index;
  }
  if (!chosen) return std::nullopt;
  Lane& lane = lanes_[*chosen];
  ++lane.in_flight;
  lane.probing = lane.on_probation;
  return Ticket{*chosen, eras_[*chosen]};
}

void Rota::accept(const Ticket& ticket, Home& home) {
  Lane& lane = lanes_.at(ticket.lane);
  lane.was_reached = true;
  if (is_current(ticket)) lane.on_probation = lane.probing = lane.is_down = false;
  leave(home);
  home = ticket.lane;
  ++lane.conversations;
}

void Rota::succeed(const Ticket& ticket) {
  Lane& lane = lanes_.at(ticket.lane);
  lane.has_answered = lane.was_reached = true;
  if (!is_current(ticket)) return;
  lane.fault.reset();
  lane.failures = 0;
  lane.on_probation = lane.probing = lane.is_down = false;
  lane.limit = std::min<double>(lane.most, lane.limit + 1 / lane.limit);
}

bool Rota::fail(const Ticket& ticket, const Fault& fault, TimePoint now) {
  Lane& lane = lanes_.at(ticket.lane);
  lane.was_reached |= fault.kind != Kind::unreachable;
  const bool is_worse = is_lasting(fault.kind) && lane.fault && !is_lasting(lane.fault->kind);
  if (!is_current(ticket) && !is_worse) {
    lane.rests_until = std::max(lane.rests_until, now + fault.retry_after);
    return false;
  }
  ++eras_[ticket.lane];
  const std::chrono::milliseconds rest = rest_after(fault, ++lane.failures);
  if (fault.kind == Kind::rate_limit) lane.limit = std::max(1.0, std::min<double>(lane.limit, lane.in_flight) / 2);
  lane.fault = fault;
  lane.rests_until = std::max(lane.rests_until, now + rest);
  lane.on_probation = true;
  lane.probing = false;
  lane.is_down = is_lasting(fault.kind) || rest > kLongestWaitAtHome || lane.failures > kMostFailuresAtHome;
  return true;
}

void Rota::release(const Ticket& ticket) {
  Lane& lane = lanes_.at(ticket.lane);
  --lane.in_flight;
  if (is_current(ticket)) lane.probing = false;
}

void Rota::leave(Home& home) {
  if (home) --lanes_.at(*home).conversations;
  home.reset();
}

bool Rota::all_are_down() const {
  return std::all_of(lanes_.begin(), lanes_.end(), [](const Lane& lane) { return lane.is_down; });
}

}  // namespace opsmith::agents
