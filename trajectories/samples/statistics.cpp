#include "trajectories/samples/statistics.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace opsmith::trajectories {
namespace {

OrderedJson spread_of(const std::map<size_t, size_t>& histogram) {
  size_t count = 0;
  size_t total = 0;
  for (const auto& [value, times] : histogram) count += times, total += value * times;
  const auto quantile = [&](size_t percent) {
    size_t seen = 0;
    return std::ranges::find_if(histogram,
                                [&](const auto& entry) { return (seen += entry.second) * 100 >= count * percent; })
        ->first;
  };
  if (count == 0) return nullptr;
  return {
      {"min", quantile(0)}, {"median", quantile(50)}, {"p90", quantile(90)}, {"max", quantile(100)}, {"total", total}};
}

}  // namespace

void Statistics::add(const TrainingSample& sample) {
  ++samples_;
  ++messages_[sample.messages.size()];
  ++tokens_[estimate_tokens(sample.bytes())];
  for (const Message& message : sample.messages) {
    if (message.role == Role::assistant) ++replies_;
    if (message.role == Role::assistant && message.content.starts_with("<think>")) ++reasoned_;
    for (const ToolCall& call : message.calls) ++calls_[call.name];
  }
}

OrderedJson Statistics::json() const {
  return {{"trajectories", samples_}, {"messages", spread_of(messages_)},    {"estimated_tokens", spread_of(tokens_)},
          {"replies", replies_},      {"replies_with_reasoning", reasoned_}, {"tool_calls", calls_}};
}

std::string Statistics::text() const {
  constexpr size_t kMostToolsShown = 12;
  if (samples_ == 0) return "";
  std::string text;
  for (const auto& [label, histogram] :
       {std::pair("Messages", &messages_), std::pair("Tokens, at 4 bytes each", &tokens_)}) {
    const OrderedJson spread = spread_of(*histogram);
    const auto at = [&](const char* key) { return spread[key].get<size_t>(); };
    text += fmt::format("{}: {} in all; {} to {} a trajectory, median {}, 90% up to {}\n", label, at("total"),
                        at("min"), at("max"), at("median"), at("p90"));
  }
  text += fmt::format("Replies: {}, of which {} have reasoning\n", replies_, reasoned_);
  std::vector<std::pair<std::string, size_t>> tools(calls_.begin(), calls_.end());
  std::ranges::stable_sort(tools, std::greater(), &std::pair<std::string, size_t>::second);
  std::vector<std::string> shown;
  for (size_t i = 0; i < std::min(tools.size(), kMostToolsShown); ++i)
    shown.push_back(fmt::format("{} {}", base::headline(tools[i].first, 40), tools[i].second));
  if (tools.size() > shown.size()) shown.push_back(fmt::format("and {} more tools", tools.size() - shown.size()));
  return text + fmt::format("Tool calls: {}\n", shown.empty() ? "none" : base::join(shown, ", "));
}

}  // namespace opsmith::trajectories
