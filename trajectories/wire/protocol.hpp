#pragma once

namespace opsmith::trajectories {

/// Anthropic's Messages, or OpenAI's chat completions. Both are recorded as Messages.
enum class Protocol { anthropic, openai };

inline const char* name_of(Protocol protocol) {
  return protocol == Protocol::openai ? "openai" : "anthropic";
}

}  // namespace opsmith::trajectories
