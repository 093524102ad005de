#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "agents/gateway/http_server.hpp"
#include "agents/gateway/model_request.hpp"
#include "trajectories/wire/cut_characters.hpp"

namespace opsmith::agents {

/// What one thread of a conversation has learnt about one endpoint.
struct EndpointQuirks {
  Dialect dialect;
  /// Once a reply was of no use, the agent gets none before it is whole, so that it can be repaired or asked for again.
  bool holds_replies = false;
};

/// One try of a request at one endpoint. The agent gets nothing until the reply has begun, so that up to there
/// another try can take this one's place unseen.
class Transfer {
 public:
  struct Hooks {
    std::function<void()> on_begun;
    std::function<void()> on_progress;
    /// Called once, before the agent can see that the reply is over.
    std::function<void(const trajectories::Usage&, bool answered)> on_ended;
  };

  /// Throws an Error if the request cannot be put in the endpoint's terms. A turn's reply must say or do something.
  Transfer(HttpCall& call, const ModelRequest& request, const Endpoint& endpoint, EndpointQuirks& quirks,
           bool is_a_turn);

  void run(const std::stop_token& stop, const Hooks& hooks);

  /// Null unless it arrived whole.
  const Json& message() const;
  /// Why there is no message, unless the agent left first.
  const std::optional<Fault>& fault() const { return fault_; }
  int status() const { return status_; }
  const std::string& model() const { return outbound_.asked.model; }
  const std::string& sampling() const { return outbound_.sampling; }
  std::optional<trajectories::SampledTokens> tokens() const { return reply_ ? reply_->tokens() : std::nullopt; }
  bool has_seen_token_ids() const { return reply_ && reply_->has_seen_token_ids(); }
  bool agent_has_seen_some() const { return stream_begun_; }
  bool agent_has_left() const { return agent_has_left_; }

  /// Ends the agent's response, with the message or the fault.
  void conclude();

 private:
  using Clock = std::chrono::steady_clock;

  bool is_verbatim() const {
    return request_.protocol() == endpoint_.protocol && request_.streams() == outbound_.streams;
  }
  void read_head(int status, const Headers& headers);
  void read_data(std::string_view bytes);
  void read_lines(std::string lines);
  void validate_message();
  void note_progress();
  void tick();
  void flush(size_t bytes = std::string::npos);
  void end();
  void send_fault();

  HttpCall& call_;
  const ModelRequest& request_;
  const Endpoint& endpoint_;
  std::vector<std::string> secrets_;
  ModelRequest::Outbound outbound_;
  bool holds_reply_;
  bool needs_validation_;
  bool is_repaired_ = false;
  const Hooks* hooks_ = nullptr;
  int status_ = 0;
  Headers headers_;
  std::unique_ptr<trajectories::Reply> reply_;
  std::string unread_;  ///< A line is searched for keys only when it is whole.
  trajectories::CutCharacters cut_characters_;
  std::string unsent_;
  size_t progress_ = 0;
  Clock::time_point last_progress_ = Clock::now();
  Clock::time_point last_check_ = Clock::now();
  bool stream_begun_ = false;
  bool ended_ = false;
  bool was_cut_ = false;
  bool agent_has_left_ = false;
  std::optional<Fault> fault_;
};

/// What reads a response with this head.
std::unique_ptr<trajectories::Reply> make_reply(Protocol protocol, int status, const Headers& headers,
                                                const trajectories::OpenAiReply::Asked& asked,
                                                const std::function<void(const Json&)>& on_event);

/// Answers with an error that clients of both protocols read, and that tells them not to retry.
void refuse(HttpCall& call, int status, std::string_view message);

}  // namespace opsmith::agents
