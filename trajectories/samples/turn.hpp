#pragma once

#include "trajectories/samples/sample.hpp"

namespace opsmith::trajectories {

/// One message of the Messages API as chat messages: a user's gives one for each tool result, and one for its text.
struct Turn {
  Role role = Role::user;
  std::vector<Message> messages;
  /// Of an assistant's: what stays the same when a client sends the reply back, with or without its reasoning.
  std::string match_key;
};

// Each takes JSON that the recording holds.
Turn read_turn(const std::string& json);
/// Notes the model and the usage of a reply in its message.
void read_envelope(const std::string& json, Message& reply);
std::string read_system(const std::string& json);
/// Returns them in OpenAI's form.
std::string read_tools(const std::string& json);

}  // namespace opsmith::trajectories
