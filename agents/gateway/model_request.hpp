#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agents/providers/dialect.hpp"
#include "trajectories/wire/openai_reply.hpp"

namespace opsmith::agents {

/// What one thread of a conversation carries from one request to the next, at one endpoint.
struct Memory {
  /// The history up to its last reply, as chat messages. Translating it all again would delay each first byte.
  struct Translated {
    size_t source_bytes = 0;
    size_t source_hash = 0;
    size_t messages = 0;
    std::shared_ptr<const std::string> body;  ///< The request that was sent.
    std::string_view text;                    ///< In that body; each message has a comma after it.
    std::set<std::string> call_ids;
    int history_rule = 0;
  };

  Dialect dialect;
  Translated translated;
  /// Once a reply was of no use, the agent gets none before it is whole, so that it can be mended or asked for again.
  bool holds_replies = false;
};

/// An agent's request to a model. It is kept as text, which is small, and parsed only where it must change.
class ModelRequest {
 public:
  /// The request as one endpoint gets it.
  struct Outbound {
    std::shared_ptr<const std::string> changed_body;  ///< Null if it goes as it came.
    trajectories::OpenAiReply::Asked asked;
  };

  /// Throws an Error if it is not an object with messages.
  ModelRequest(std::string body, Protocol protocol);

  ModelRequest(const ModelRequest&) = delete;
  ModelRequest& operator=(const ModelRequest&) = delete;

  const std::string& body() const { return body_; }
  Protocol protocol() const { return protocol_; }
  const std::string& model() const { return model_; }
  bool streams() const { return streams_; }
  /// Whether a streamed chat completion should end with a chunk of usage.
  bool wants_usage() const { return wants_usage_; }

  /// Throws an Error if it has to be parsed, and cannot be.
  Outbound for_endpoint(const Endpoint& endpoint, Memory& memory) const;
  /// Has the dialect see a request that went unparsed, so that it can learn from its refusal.
  void show_to(Dialect& dialect, const Endpoint& endpoint) const;
  /// In the form in which it is recorded.
  Json as_messages() const;
  /// The results of the latest reply's tool calls, without their ids.
  std::string latest_results() const;

 private:
  Json in_protocol(Protocol protocol) const;
  size_t offset_of(std::string_view part) const { return static_cast<size_t>(part.data() - body_.data()); }
  /// Returns false if what is remembered turns out not to fit.
  bool translate(const Endpoint& endpoint, Memory& memory, Outbound& outbound) const;

  std::string body_;
  Protocol protocol_;
  std::string model_;
  std::string_view model_text_;
  std::string_view messages_text_;
  std::vector<size_t> message_starts_;  ///< In that text.
  bool streams_ = false;
  bool wants_usage_ = false;
};

}  // namespace opsmith::agents
