#include "agents/providers/provider.hpp"

#include <fmt/core.h>

#include <set>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace opsmith::agents {

std::string Provider::models() const {
  std::set<std::string> names;
  for (const Endpoint& endpoint : endpoints) names.insert(endpoint.model_for(model));
  return names.empty() ? model : base::join({names.begin(), names.end()}, "+");
}

std::string Provider::digest() const {
  std::string all;
  for (const Endpoint& endpoint : endpoints) {
    all += base::digest({endpoint.base_url, endpoint.key_file.empty() ? endpoint.key + endpoint.bearer_token
                                                                      : endpoint.key_file.native()});
  }
  return base::digest({all});
}

std::string Provider::describe() const {
  std::string text = models().empty() ? "its default model" : "model " + models();
  if (endpoints.size() > 1) return text + " at " + base::count_of(endpoints.size(), "endpoint");
  if (endpoints.empty()) return text;
  const Endpoint& only = endpoints.front();
  text += fmt::format(" at {} ({})", only.shown_url(), name_of(only.protocol));
  if (!only.big_model.empty()) text += fmt::format(", with {} for Sonnet and Opus", only.big_model);
  if (!only.small_model.empty()) text += fmt::format(", with {} for Haiku", only.small_model);
  return text;
}

}  // namespace opsmith::agents
