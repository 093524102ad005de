#pragma once

#include <array>
#include <string_view>

#include "base/json.hpp"

namespace opsmith::trajectories {

inline constexpr std::array kReasoningFields{"reasoning_content", "reasoning", "reasoning_text", "thinking"};
/// Starts the signature of a thinking block that came from a chat completion. The rest is the field that held it,
/// under which it is sent back; or nothing, if it came in a structure.
inline constexpr std::string_view kReasoningSignature = "opsmith-field:";

/// A Messages request as a chat completions request. What that API has no place for is left out.
Json to_chat_request(const Json& request);
/// The content of an assistant's message as a chat message.
Json to_chat_turn(const Json& content);

/// The other way.
Json from_chat_request(const Json& request);

}  // namespace opsmith::trajectories
