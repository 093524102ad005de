#include "agents/providers/sampling.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::agents {
namespace {

struct SamplingSetting {
  const char* name;
  const char* range;
  bool (*takes)(double value);
  bool is_in_messages_api = false;
};

// No seed: it would make an operator's samples equal.
constexpr auto kSamplingSettings = std::to_array<SamplingSetting>({
    {"temperature", "from 0 to 2", [](double value) { return value >= 0 && value <= 2; }, true},
    {"top_p", "above 0 and at most 1", [](double value) { return value > 0 && value <= 1; }, true},
    {"top_k", "that is whole and above 0, or -1 for no limit",
     [](double value) { return value == -1 || (value >= 1 && value <= 1e9 && value == std::floor(value)); }, true},
    {"min_p", "from 0 to 1", [](double value) { return value >= 0 && value <= 1; }},
    {"presence_penalty", "from -2 to 2", [](double value) { return std::abs(value) <= 2; }},
    {"frequency_penalty", "from -2 to 2", [](double value) { return std::abs(value) <= 2; }},
    {"repetition_penalty", "above 0 and at most 2", [](double value) { return value > 0 && value <= 2; }},
});

}  // namespace

std::vector<std::string> Sampling::names() {
  std::vector<std::string> names;
  std::ranges::transform(kSamplingSettings, std::back_inserter(names), &SamplingSetting::name);
  return names;
}

std::string Sampling::in_request(const Json& request) {
  Json found;
  for (const SamplingSetting& setting : kSamplingSettings) {
    if (const Json& value = base::member(request, setting.name); value.is_number()) found[setting.name] = value;
  }
  return found.is_null() ? "" : base::dump(found);
}

void Sampling::set(const std::string& name, double value, const std::string& source) {
  const auto* const setting = std::ranges::find(kSamplingSettings, name, &SamplingSetting::name);
  if (setting == kSamplingSettings.end())
    throw base::Error("{} is no setting; choose from {}", source, base::join(names(), ", "));
  if (!setting->takes(value)) throw base::Error("{} must be a number {}", source, setting->range);
  values_[name] = value;
}

void Sampling::require_support(trajectories::Protocol protocol) const {
  for (const SamplingSetting& setting : kSamplingSettings) {
    if (protocol == trajectories::Protocol::anthropic && !setting.is_in_messages_api && values_.contains(setting.name))
      throw base::Error("the Messages API has no {}; drop that setting, or use chat completions", setting.name);
  }
}

Json Sampling::as_json() const {
  Json members = Json::object();
  for (const auto& [name, value] : values_) members[name] = name == "top_k" ? Json(std::llround(value)) : Json(value);
  return members;
}

}  // namespace opsmith::agents
