#include "trajectories/samples/sample.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

namespace opsmith::trajectories {

const char* name_of(Role role) {
  constexpr std::array kNames{"system", "user", "assistant", "tool"};
  return kNames.at(static_cast<size_t>(role));
}

std::string TrainingSample::model() const {
  const auto last = std::find_if(messages.rbegin(), messages.rend(), [](const Message& m) { return !m.model.empty(); });
  return last == messages.rend() ? "" : last->model;
}

size_t TrainingSample::bytes() const {
  size_t sum = 0;
  for (const Message& message : messages) {
    sum += message.content.size();
    for (const ToolCall& call : message.calls) sum += call.name.size() + call.arguments.size();
  }
  return sum;
}

void add_stand_in_system(TrainingSample& sample, const std::string& prompt) {
  if (sample.messages.empty() || sample.messages[0].role == Role::system) return;
  sample.messages.insert(sample.messages.begin(), {Role::system, prompt});
  sample.has_stand_in_system = true;
}

std::pair<std::string_view, std::string_view> split_reasoning(std::string_view content) {
  constexpr std::string_view kOpening = "<think>\n";
  constexpr std::string_view kClosing = "\n</think>";
  const size_t end = content.starts_with(kOpening) ? content.find(kClosing, kOpening.size()) : std::string_view::npos;
  if (end == std::string_view::npos) return {"", content};
  const std::string_view text = content.substr(end + kClosing.size());
  return {content.substr(kOpening.size(), end - kOpening.size()), text.substr(text.starts_with("\n\n") ? 2 : 0)};
}

std::vector<const Message*> in_order_of_calls(const TrainingSample& sample) {
  std::vector<const Message*> ordered;
  ordered.reserve(sample.messages.size());
  for (const Message& message : sample.messages) ordered.push_back(&message);
  for (auto calling_message = ordered.begin(); calling_message != ordered.end(); ++calling_message) {
    const std::vector<ToolCall>& calls = (*calling_message)->calls;
    if (calls.size() < 2) continue;
    const auto end =
        std::find_if(calling_message + 1, ordered.end(), [](const Message* m) { return m->role != Role::tool; });
    std::ranges::stable_sort(calling_message + 1, end, {}, [&](const Message* result) {
      return std::ranges::find(calls, result->call_id, &ToolCall::id);
    });
  }
  return ordered;
}

std::string safe_in_a_name(std::string text) {
  static const RE2 kUnsafe("[^A-Za-z0-9._-]+", RE2::Latin1);
  RE2::GlobalReplace(&text, kUnsafe, "_");
  return text.empty() ? "unknown" : text.substr(0, 64);
}

}  // namespace opsmith::trajectories
