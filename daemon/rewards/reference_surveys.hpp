#pragma once

#include <chrono>
#include <functional>
#include <map>

#include "base/slots.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::daemon {

/// Keeps a reference that is slow to fail from taking every thread, one request after another. Safe across threads.
class ReferenceSurveys {
 public:
  using Clock = std::chrono::steady_clock;

  explicit ReferenceSurveys(Clock::duration slow = std::chrono::minutes(1)) : slow_(slow) {}

  /// The verdict of `survey`, unless that is a pass. A slow failure stands for its operator for an hour.
  std::optional<sandbox::Verdict> find_failure(const std::string& op, const std::string& seed,
                                               const std::function<sandbox::Verdict()>& survey,
                                               const std::stop_token& stop);

 private:
  struct SlowFailure {
    Clock::time_point until;
    sandbox::Verdict verdict;
  };

  Clock::duration slow_;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<base::Slots>> turns_;  ///< By seed.
  std::map<std::string, SlowFailure> slow_failures_;         ///< By operator.
};

}  // namespace opsmith::daemon
