#pragma once

#include <string_view>

#include "base/json.hpp"

// Messages that arrived whole, and yet are not what the model meant.

namespace opsmith::trajectories {

/// What follows the reasoning that a server has left in a text.
std::string_view without_reasoning(std::string_view text);

/// Whether it has only reasoning, or nothing.
bool says_nothing(const Json& message);

/// Whether a tool call stands in a text in some model's own markup, other than as a quotation.
bool has_call_markup(std::string_view text);
/// The message with each `<tool_call>` of its text as a block of its own. Null if any markup cannot be read.
Json with_calls_parsed(Json message, const Json& tools);

}  // namespace opsmith::trajectories
