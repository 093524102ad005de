#pragma once

#include <string>
#include <vector>

#include "sandbox/candidates/candidate.hpp"

namespace opsmith::sandbox {

/// A candidate with what npu-kernelbench's solution.json says of it.
struct Solution {
  std::string name;
  Candidate files;
  Language language = Language::ascendc;
  bool needs_catlass = false;
  std::vector<std::string> notes;
};

/// Lays its sources out as a candidate whose ModelNew calls the entry point. Throws an Error that names what is wrong.
Solution read_solution(const fs::path& file);

/// The solution.json of a candidate, which read_solution turns back into it.
std::string solution_json(const Candidate& candidate, const std::string& definition, const std::string& description);

}  // namespace opsmith::sandbox
