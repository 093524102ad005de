#pragma once

#include "base/json.hpp"

namespace opsmith::trajectories {

/// The built-in agent's result for a call in which it was cut off.
inline constexpr const char* kInterruptedCall =
    "This call was interrupted, and its output is lost. It may have done all, part or none of its work.";

Json text_block(std::string text);
/// The `type` member of each block of that type, one to a line. Plain text stands for one text block.
std::string joined_blocks(const Json& content, const char* type);
/// The content of a `tool_result` block as text; an image is `[image]`.
std::string tool_result_text(const Json& content);

}  // namespace opsmith::trajectories
