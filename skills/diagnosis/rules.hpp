#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "skills/diagnosis/pattern.hpp"

namespace opsmith::skills {

inline constexpr const char* kUnknownPhase = "unknown";
inline constexpr const char* kPrecisionPhase = "precision";

/// The first layer's knowledge. `knowledge/rules.yaml` explains each part.
struct Rules {
  using Variables = std::map<std::string, std::string>;

  struct Sign {
    std::string phase;
    Pattern pattern;
    Pattern unless;
    int weight = 0;
  };

  struct Need {
    std::vector<std::string> phases;
    Pattern when;
    Pattern proof;
    std::string missing;
    Variables turn_on;
  };

  struct Recast {
    std::vector<std::string> from;
    std::string context;
    std::string to;
    bool alone = false;  ///< The cases and the needs of the phase that it came from no longer apply.
  };

  struct Route {
    std::vector<std::string> phases;
    std::string context;
    Pattern pattern;
    std::string skill;
  };

  struct Phase {
    std::string skill;
    std::string when_stuck;
  };

  /// Throws, naming the file and the fault.
  static Rules load(const fs::path& file);

  std::map<std::string, Phase> phases;
  std::vector<Sign> signs;
  std::map<std::string, Pattern> contexts;
  std::vector<Recast> recasts;
  std::vector<Route> routes;
  std::vector<Need> needs;
  Pattern precision_complaint;
  Pattern denials;
  Pattern clue, code, path, frame, noise, clutter;
  int least_score = 0;
  int decisive_weight = 0;
};

}  // namespace opsmith::skills
