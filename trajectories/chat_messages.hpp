#pragma once

#include "trajectories/recording.hpp"

namespace opsmith::trajectories {

/// An exchange's whole history and its reply, as the chat messages of the agent_dataset format.
OrderedJson to_chat_messages(const Exchange& exchange);

}  // namespace opsmith::trajectories
