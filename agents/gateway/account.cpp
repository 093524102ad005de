#include "agents/gateway/account.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace opsmith::agents {

Spend& Spend::operator+=(const Spend& more) {
  turns += more.turns;
  usage += more.usage;
  cost += more.cost;
  return *this;
}

std::string Budget::describe() const {
  std::vector<std::string> parts;
  if (tokens > 0) parts.push_back(base::count_of(tokens, "token"));
  if (cost > 0) parts.push_back(fmt::format("{:g} in money", cost));
  if (turns > 0) parts.push_back(base::count_of(turns, "turn"));
  return base::join(parts, ", ");
}

Spend Account::spend() const {
  const std::scoped_lock lock(mutex_);
  return spend_;
}

std::string Account::exhausted() const {
  const std::scoped_lock lock(mutex_);
  return find_exhausted(spend_.turns);
}

std::string Account::open_request() {
  const std::scoped_lock lock(mutex_);
  std::string reason = find_exhausted(spend_.turns + open_requests_);
  if (reason.empty()) ++open_requests_;
  return reason;
}

void Account::close_request() {
  const std::scoped_lock lock(mutex_);
  --open_requests_;
}

void Account::charge(const Spend& spend) {
  const std::scoped_lock lock(mutex_);
  spend_ += spend;
  open_requests_ -= spend.turns;
}

void Account::carry_over(const Spend& spend) {
  const std::scoped_lock lock(mutex_);
  spend_ += spend;
}

std::string Account::find_exhausted(int64_t turns) const {
  if (budget_.turns > 0 && turns >= budget_.turns) return "budget of " + Budget{.turns = budget_.turns}.describe();
  if (budget_.tokens > 0 && spend_.usage.total() >= budget_.tokens)
    return "budget of " + Budget{.tokens = budget_.tokens}.describe();
  if (budget_.cost > 0 && spend_.cost >= budget_.cost) return "budget of " + Budget{.cost = budget_.cost}.describe();
  return "";
}

}  // namespace opsmith::agents
