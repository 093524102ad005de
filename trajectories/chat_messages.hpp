#pragma once

#include "base/json.hpp"

namespace opsmith::trajectories {

Json text_block(std::string text);
/// The `type` member of each block of that type, one to a line. Plain text stands for one text block.
std::string joined_blocks(const Json& content, const char* type);
/// The content of a `tool_result` block as text; an image is `[image]`.
std::string tool_result_text(const Json& content);

}  // namespace opsmith::trajectories
