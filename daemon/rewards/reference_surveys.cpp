#include "daemon/rewards/reference_surveys.hpp"

namespace opsmith::daemon {

std::optional<sandbox::Verdict> ReferenceSurveys::find_failure(const std::string& op, const std::string& seed,
                                                               const std::function<sandbox::Verdict()>& survey,
                                                               const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<base::Slots> turns = turns_[seed].lock();
  if (!turns) turns_[seed] = turns = std::make_shared<base::Slots>(1);
  std::erase_if(turns_, [](const auto& each) { return each.second.expired(); });
  lock.unlock();
  const base::Slots::Slot turn = turns->take(stop);

  const Clock::time_point start = Clock::now();
  lock.lock();
  if (const auto known = slow_failures_.find(op); known != slow_failures_.end() && start < known->second.until)
    return known->second.verdict;
  lock.unlock();
  sandbox::Verdict verdict = survey();
  if (verdict.passed()) return std::nullopt;
  lock.lock();
  if (Clock::now() - start >= slow_) slow_failures_[op] = {Clock::now() + std::chrono::hours(1), verdict};
  return verdict;
}

}  // namespace opsmith::daemon
