#pragma once

#include <map>
#include <vector>

#include "trajectories/wire/reply.hpp"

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

  bool read_event(const Json& event) override;
  bool read_whole(const Json& body) override;
  void end_stream() override;
  Json reported_usage() const override;
  void start_block(int64_t index, Json value);
  bool read_delta(int64_t index, const Json& delta);
  void close_message();

  Json open_message_;
  std::vector<Block> blocks_;
  std::map<int64_t, size_t> latest_at_;  ///< By index, which some proxies give to every block alike.
};

/// One event, as it is sent.
std::string as_event(const Json& event);
/// A whole message, as it is streamed.
std::string as_event_stream(const Json& message);

/// The body of an error response in that API's form, which OpenAI's clients read too.
std::string anthropic_error(std::string_view type, std::string_view message);

}  // namespace opsmith::trajectories
