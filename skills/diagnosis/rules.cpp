#include "skills/diagnosis/rules.hpp"

#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "skills/diagnosis/yaml_file.hpp"

namespace opsmith::skills {
namespace {

/// A list stands for any of its entries.
Pattern pattern_member(const Json& object, const char* key) {
  std::vector<std::string> choices = texts_member(object, key);
  for (std::string& choice : choices) choice = "(?:" + Pattern(choice).text() + ")";
  return Pattern(choices.empty() ? base::text_member(object, key) : base::join(choices, "|"));
}

int weight_member(const Json& object, const char* key) {
  const std::string text = base::text_member(object, key);
  int weight = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), weight);
  if (failure != std::errc() || *end != '\0' || weight < 1 || weight > 1000)
    throw base::Error("{} is '{}'; give a number from 1 to 1000", key, text);
  return weight;
}

void read_phases(const Json& phases, Rules& rules) {
  for (const auto& [name, phase] : phases.items()) {
    rules.phases[name] = {base::text_member(phase, "skill"), base::text_member(phase, "when_stuck")};
    for (const Json& sign : base::array_member(phase, "signs")) {
      rules.signs.push_back(
          {name, pattern_member(sign, "pattern"), pattern_member(sign, "unless"), weight_member(sign, "weight")});
      if (rules.signs.back().pattern.text().empty()) throw base::Error("a sign of {} has no pattern", name);
    }
  }
  if (!rules.phases.contains(kUnknownPhase) || !rules.phases.contains(kPrecisionPhase))
    throw base::Error("phases must have {} and {}", kUnknownPhase, kPrecisionPhase);
}

Rules read_rules(const Json& json) {
  Rules rules{.precision_complaint = pattern_member(json, "precision_complaint"),
              .denials = pattern_member(json, "denials"),
              .clue = pattern_member(json, "clue"),
              .code = pattern_member(json, "code"),
              .path = pattern_member(json, "path"),
              .frame = pattern_member(json, "frame"),
              .noise = pattern_member(json, "noise"),
              .clutter = pattern_member(json, "clutter"),
              .least_score = weight_member(json, "least_score"),
              .decisive_weight = weight_member(json, "decisive_weight")};
  read_phases(base::member(json, "phases"), rules);
  const Json& contexts = base::member(json, "contexts");
  for (const auto& entry : contexts.items())
    rules.contexts[entry.key()] = pattern_member(contexts, entry.key().c_str());

  const auto known_phase = [&](const std::string& name) {
    if (!rules.phases.contains(name)) throw base::Error("'{}' is not among the phases", name);
    return name;
  };
  const auto phases_of = [&](const Json& entry, const char* key) {
    std::vector<std::string> names = texts_member(entry, key);
    for (const std::string& name : names) known_phase(name);
    return names;
  };
  const auto context_of = [&](const Json& entry) {
    std::string name = base::text_member(entry, "context");
    if (!name.empty() && !rules.contexts.contains(name)) throw base::Error("'{}' is not among the contexts", name);
    return name;
  };
  for (const Json& entry : base::array_member(json, "recasts")) {
    rules.recasts.push_back({phases_of(entry, "from"), context_of(entry), known_phase(base::text_member(entry, "to")),
                             base::text_member(entry, "alone") == "true"});
  }
  for (const Json& entry : base::array_member(json, "routes")) {
    rules.routes.push_back({phases_of(entry, "phases"), context_of(entry), pattern_member(entry, "pattern"),
                            base::text_member(entry, "skill")});
  }
  for (const Json& entry : base::array_member(json, "needs")) {
    Rules::Need need{phases_of(entry, "phases"), pattern_member(entry, "when"), pattern_member(entry, "proof"),
                     base::text_member(entry, "missing")};
    for (const auto& [name, value] : base::member(entry, "turn_on").items()) need.turn_on[name] = value;
    rules.needs.push_back(std::move(need));
  }
  return rules;
}

}  // namespace

Rules Rules::load(const fs::path& file) {
  try {
    return read_rules(read_yaml(file));
  } catch (const std::exception& failure) {
    throw base::Error("{}: {}", file.native(), failure.what());
  }
}

}  // namespace opsmith::skills
