#pragma once

#include <mutex>
#include <string>

#include "trajectories/wire/usage.hpp"

namespace opsmith::agents {

struct Spend {
  int64_t turns = 0;  ///< Replies that arrived whole.
  trajectories::Usage usage;
  double cost = 0;

  Spend& operator+=(const Spend& more);
};

/// What one request cost, and where.
struct Charge {
  std::string endpoint;
  std::string model;
  Spend spend;
};

/// 0 is no limit.
struct Budget {
  int64_t tokens = 0;
  double cost = 0;
  int64_t turns = 0;

  /// For example "2000 tokens, 50 turns"; empty without limits.
  std::string describe() const;
};

/// What an attempt or a campaign has spent, against its budget. Safe across threads.
class Account {
 public:
  explicit Account(Budget budget = {}) : budget_(budget) {}

  Spend spend() const;
  /// The part of the budget that is used up, such as "budget of 500 turns", or empty.
  std::string exhausted() const;

  /// Like `exhausted`, but counts the requests under way as turns. If that is empty, one more is under way, until
  /// it is charged as a turn or closed without one.
  std::string open_request();
  void close_request();
  void charge(const Spend& spend);
  /// Adds what was spent before an interruption.
  void carry_over(const Spend& spend);

 private:
  std::string find_exhausted(int64_t turns) const;

  Budget budget_;
  mutable std::mutex mutex_;
  Spend spend_;
  int64_t open_requests_ = 0;
};

}  // namespace opsmith::agents
