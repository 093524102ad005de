#pragma once

#include <map>
#include <string>

namespace opsmith::skills {

/// Files by relative path.
using Sources = std::map<std::string, std::string>;

/// The few changed lines that most likely fixed `error`: all of them, or else those nearest its line. `fixed` was the
/// first version without it, and may hold the next bug, so it says only where to look: the lines are those of `passed`.
/// They are bare code, with no comment, string or prose. Empty for a rewrite, which would be a whole solution.
std::string fixing_diff(const Sources& before, const Sources& fixed, const Sources& passed, const std::string& error);

}  // namespace opsmith::skills
