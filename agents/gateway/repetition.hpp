#pragma once

#include <deque>

#include "agents/gateway/model_request.hpp"

namespace opsmith::agents {

/// Sees when one thread of a conversation makes the same few tool calls, with the same results, again and again.
class RepetitionDetector {
 public:
  static constexpr size_t kMostTimes = 8;

  void note_reply(const Json& message);
  /// Call for each request. Once it has returned true, it counts afresh.
  bool is_stuck(const ModelRequest& request);

 private:
  /// Hashes.
  struct Step {
    size_t calls = 0;
    size_t results = 0;

    bool operator==(const Step&) const = default;
  };

  size_t unanswered_calls_ = 0;
  std::deque<Step> steps_;
};

}  // namespace opsmith::agents
