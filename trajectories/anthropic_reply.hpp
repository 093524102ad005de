#pragma once

#include <map>

#include "trajectories/reply.hpp"

namespace opsmith::trajectories {

/// A reply of the Anthropic Messages API.
class AnthropicReply : public Reply {
 public:
  AnthropicReply(int status, std::string_view content_type) : Reply(status, content_type) {}

 private:
  struct Block {
    Json value;
    std::string partial_input;
  };

  void read_event(std::string_view data) override;
  bool read_whole(const Json& body) override;
  void end_stream() override;
  Json reported_usage() const override;
  void close_message();

  Json open_message_;
  std::map<int64_t, Block> blocks_;
};

/// The body of an error response in that API's form, which OpenAI's clients read too.
std::string anthropic_error(std::string_view type, std::string_view message);

}  // namespace opsmith::trajectories
