#pragma once

#include "sandbox/operators/operator.hpp"

// An operator's file of cases: which it is, however it was saved, and how the operator's own code wants it.
namespace opsmith::sandbox {

/// The one that a `.py` operator reads. It need not exist.
fs::path find_case_file(const fs::path& source);

/// Each case on one line, with the number of the line on which it starts. The file may be JSON Lines, indented values
/// one after another, or one array, with lines of comment between cases. What is broken is left for the worker to name.
std::vector<CaseLine> read_case_file(const Operator& op);

/// A file of these cases that the operator can read: JSON Lines, or an array if it loads its file whole.
std::string case_file_text(const Operator& op, const std::vector<CaseLine>& lines);

/// The case file's own name, and the others by which the operator's source calls it. Empty if there is no such file.
std::vector<std::string> case_file_names(const Operator& op);

}  // namespace opsmith::sandbox
