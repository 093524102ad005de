#pragma once

#include "base/json.hpp"

// Members of a chat message that only its provider understands, and wants back: signatures and encrypted reasoning.
// They travel in a `redacted_thinking` block, which every client of the Messages API keeps and returns as it is.

namespace opsmith::trajectories {

/// These add those of a streamed piece, of a message or of one of its tool calls, to what has come so far.
void gather_message_fields(const Json& piece, Json& fields);
void gather_call_fields(const Json& piece, Json& fields);

/// `of_calls` is by each call's id.
Json provider_fields_block(const Json& of_message, const Json& of_calls);
/// Puts them back in a chat message. Does nothing for any other block.
void restore_provider_fields(const Json& block, Json& message);

}  // namespace opsmith::trajectories
