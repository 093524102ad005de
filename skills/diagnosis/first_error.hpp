#pragma once

#include <string>
#include <vector>

#include "skills/diagnosis/rules.hpp"

namespace opsmith::skills {

/// Whether the line is an error with its file and line number.
bool is_compiler_error(const std::string& line);

/// The error on the first of these lines, with what explains it and without what does not, in at most 1.5 KiB.
std::string first_error(const std::vector<std::string>& lines, const Rules& rules);

/// What stays the same when one mistake comes again, on another line, case or run. Error codes are part of it.
std::string signature_of(const std::string& error);

}  // namespace opsmith::skills
