#pragma once

#include <string>
#include <vector>

#include "sandbox/candidates/candidate.hpp"

// What a candidate may not name, because nothing that watches it run would see the use. Both checks throw a Rejection.
namespace opsmith::sandbox {

/// Comments and prose in strings do not count. Nor do the `reference`'s own calls of the vendor's operators, in a copy
/// of it that the model imports: those are refused when they run.
void reject_forbidden_names(const Candidate& candidate, Language language, const std::string& reference = "");

/// Finds what macros hid, in the libraries built under `tree`. The vendor's toolkit links in code of its own that
/// loads libraries and starts threads, so only the emulator's builds are held to those.
void reject_forbidden_imports(const Candidate& candidate, const fs::path& tree, bool built_by_the_toolkit);

/// The operators that an operator project defines, which its host calls as `aclnn<Name>`.
std::vector<std::string> own_aclnn_operators(const Candidate& candidate);

}  // namespace opsmith::sandbox
