#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/json.hpp"
#include "trajectories/sse.hpp"

namespace opsmith::trajectories {

/// Rebuilds one reply of the Anthropic Messages API from a response's bytes, streamed or not.
class AnthropicReply {
 public:
  static constexpr size_t kMaxBytes = size_t{256} << 20;

  AnthropicReply(int status, std::string_view content_type);
  AnthropicReply(const AnthropicReply&) = delete;
  AnthropicReply& operator=(const AnthropicReply&) = delete;

  bool streamed() const { return streamed_; }
  void feed(std::string_view bytes);
  /// Call once, after the last byte.
  void finish();

  /// The message as the API returns it without streaming; null unless it arrived whole.
  const Json& message() const { return message_; }
  /// Why there is no message.
  const std::string& error() const { return error_; }

 private:
  struct Block {
    Json value;
    std::string partial_input;
  };

  void read_event(std::string_view data);
  void read_whole_body();
  void close_message();

  int status_;
  bool streamed_;
  size_t bytes_ = 0;
  std::string body_;
  SseParser events_;
  Json open_message_;
  std::map<int64_t, Block> blocks_;
  Json message_;
  std::string error_;
};

/// The body of an error response in that API's form.
std::string anthropic_error(std::string_view type, std::string_view message);

}  // namespace opsmith::trajectories
