#include "agents/gateway/repetition.hpp"

#include <algorithm>

namespace opsmith::agents {
namespace {

constexpr size_t kLongestCycle = 4;
constexpr size_t kLaps = RepetitionDetector::kMostTimes + 1;  // The first is no repeat.

}  // namespace

void RepetitionDetector::note_reply(const Json& message) {
  std::string calls;
  for (const Json& block : base::array_member(message, "content")) {
    if (base::text_member(block, "type") != "tool_use") continue;
    Json input = base::member(block, "input");
    if (input.contains("command")) input.erase("description");
    calls += base::text_member(block, "name") + base::dump(input);
  }
  unanswered_calls_ = calls.empty() ? 0 : std::hash<std::string>()(calls);
  if (calls.empty()) steps_.clear();
}

bool RepetitionDetector::is_stuck(const ModelRequest& request) {
  const Step step{std::exchange(unanswered_calls_, 0), request.latest_results()};
  if (step.calls == 0) return false;
  steps_.push_front(step);
  if (steps_.size() > kLongestCycle * kLaps) steps_.pop_back();
  for (size_t cycle = 1; cycle * kLaps <= steps_.size(); ++cycle) {
    const auto second_lap = steps_.begin() + static_cast<ptrdiff_t>(cycle);
    if (!std::equal(second_lap, steps_.begin() + static_cast<ptrdiff_t>(cycle * kLaps), steps_.begin())) continue;
    steps_.clear();
    return true;
  }
  return false;
}

}  // namespace opsmith::agents
