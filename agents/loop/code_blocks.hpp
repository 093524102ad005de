#pragma once

#include <map>
#include <string>
#include <string_view>

namespace opsmith::agents {

/// The files that an answer gives in Markdown code blocks, by their paths in a candidate. A later block replaces an
/// earlier one. Reasoning, blocks that were cut off, and paths outside a candidate are left out.
std::map<std::string, std::string> files_in_answer(std::string_view answer);

}  // namespace opsmith::agents
