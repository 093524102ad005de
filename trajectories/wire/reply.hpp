#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.hpp"
#include "trajectories/wire/sampled_tokens.hpp"
#include "trajectories/wire/sse.hpp"
#include "trajectories/wire/usage.hpp"

namespace opsmith::trajectories {

/// Rebuilds a model's reply from a response's bytes, streamed or not, as a message of the Messages API.
class Reply {
 public:
  static constexpr size_t kMaxBytes = size_t{256} << 20;

  Reply(const Reply&) = delete;
  Reply& operator=(const Reply&) = delete;
  virtual ~Reply() = default;

  bool streamed() const { return streamed_; }
  void feed(std::string_view bytes);
  /// Call once, after the last byte.
  void finish();

  /// How many events have carried a part of the reply. Keep-alives do not.
  size_t progress() const { return progress_; }
  /// Null unless it arrived whole.
  const Json& message() const { return message_; }
  /// Why there is no message.
  const std::string& error() const { return error_; }
  /// The provider's own text for that error, with its codes.
  const std::string& error_body() const { return error_body_; }
  /// Whether the server sent a reply, but one that cannot be used. Another may be better.
  bool is_rejected() const { return is_rejected_; }
  void reject(std::string why);
  void replace_message(Json message) { message_ = std::move(message); }
  /// What it has cost so far, whole or not. What the provider did not count is estimated.
  Usage usage(size_t request_bytes) const;
  /// None unless the message and all its token ids arrived.
  std::optional<SampledTokens> tokens() const;
  bool has_seen_token_ids() const { return tokens_.has_seen_ids(); }

 protected:
  Reply(int status, std::string_view content_type);

  /// Returns false if it cannot tell what the event adds to the reply.
  virtual bool read_event(const Json& event) = 0;
  /// At `data: [DONE]`.
  virtual void read_done() {}
  /// Returns false if the body is not a reply.
  virtual bool read_whole(const Json& body) = 0;
  virtual void end_stream() = 0;
  /// In the Messages API's form.
  virtual Json reported_usage() const = 0;

  void fail_in_stream(const Json& event);

  Json message_;
  TokenCollector tokens_;
  size_t progress_ = 0;
  size_t output_bytes_ = 0;

 private:
  void read_data(std::string_view data);
  void read_stray_line(std::string_view line);

  int status_;
  bool streamed_;
  size_t bytes_ = 0;
  std::string body_;
  SseParser events_;
  std::string error_;
  std::string error_body_;
  bool is_rejected_ = false;
  Json rejected_usage_;
};

/// Null if what a provider sent is not JSON.
Json parse_or_null(std::string_view text);

/// Reads the `usage` of a Messages reply.
Usage read_usage(const Json& usage);

}  // namespace opsmith::trajectories
