#pragma once

#include <string>

#include "sandbox/judge/verdict.hpp"

namespace opsmith::daemon {

/// The settings that a verdict belongs to.
struct Criteria {
  std::string precision_rule = "standard";
  sandbox::Checks checks = sandbox::Checks::benchmark;
  std::string soc;       ///< Empty if it is not known, and then it matches any.
  std::string language;  ///< Likewise.
  /// Only a verdict at shrunk sizes and a run with --full-sizes differ.
  enum class Sizes { either, shrunk, full } sizes = Sizes::either;

  static Criteria of(const sandbox::Verdict& verdict);

  /// Those of its settings that differ from the other's, such as "--checks benchmark". Empty if none does.
  std::string flags_unlike(const Criteria& other) const;
  bool matches(const Criteria& other) const { return flags_unlike(other).empty(); }
};

/// Whether it is a pass from when the emulator left out the cases that a candidate was too slow for.
bool passed_by_slowness(const sandbox::Verdict& verdict);

}  // namespace opsmith::daemon
