#pragma once

#include <optional>
#include <string>

#include "agents/providers/dialect.hpp"
#include "trajectories/wire/openai_reply.hpp"

namespace opsmith::agents {

/// An agent's request to a model. It is kept as text, which is several times smaller than its parsed form.
class ModelRequest {
 public:
  /// The request as one endpoint gets it.
  struct Outbound {
    std::optional<std::string> changed_body;  ///< Nothing if it goes as it came.
    trajectories::OpenAiReply::Asked asked;
    std::string sampling;  ///< Its sampling settings, as JSON, or empty.
    bool streams = false;
  };

  /// Throws an Error if it is not an object with messages.
  ModelRequest(std::string body, Protocol protocol);

  const std::string& body() const { return body_; }
  Protocol protocol() const { return protocol_; }
  const std::string& model() const { return model_; }
  bool streams() const { return streams_; }
  /// Whether a streamed chat completion should end with a chunk of usage.
  bool wants_usage() const { return wants_usage_; }
  /// A hash of the results of the latest reply's tool calls, without their ids.
  size_t latest_results() const { return latest_results_; }

  /// Throws an Error if it cannot be put in the endpoint's protocol.
  Outbound for_endpoint(const Endpoint& endpoint, Dialect& dialect) const;
  /// Has the dialect see a request that went unchanged, so that it can learn from its refusal.
  void show_to(Dialect& dialect, const Endpoint& endpoint) const;
  /// In the form in which it is recorded.
  Json as_messages() const { return in_protocol(Protocol::anthropic); }

 private:
  Json in_protocol(Protocol protocol) const;

  std::string body_;
  Protocol protocol_;
  std::string model_;
  std::string sampling_;
  size_t latest_results_ = 0;
  bool streams_ = false;
  bool wants_usage_ = false;
};

}  // namespace opsmith::agents
