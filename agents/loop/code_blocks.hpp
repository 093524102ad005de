#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace opsmith::agents {

/// What an answer gives in Markdown code blocks, by paths in a candidate.
struct Answer {
  std::map<std::string, std::string> files;
  std::set<std::string> given_in_part;  ///< It has changed lines of these, and not the whole.
};

/// A later block replaces an earlier one, or a file that is there, unless it is only an excerpt. Reasoning, blocks that
/// were cut off, and paths outside a candidate are left out.
Answer read_answer(std::string_view text, std::map<std::string, std::string> files_there = {});

}  // namespace opsmith::agents
