#pragma once

#include <functional>
#include <set>
#include <vector>

#include "trajectories/wire/reply.hpp"

namespace opsmith::trajectories {

/// A reply of a chat completions server, in any of the ways in which servers spell one.
class OpenAiReply : public Reply {
 public:
  /// What the Messages form needs to know of the request.
  struct Asked {
    std::string model;
    size_t request_bytes = 0;
    std::set<std::string> call_ids;  ///< Taken already. Some servers count from "0" in every reply.
  };

  /// `on_event` gets the reply as a Messages stream. Words pass at once; tool calls when the reply is whole, because
  /// their pieces may be interleaved or malformed.
  OpenAiReply(int status, std::string_view content_type, Asked asked, std::function<void(const Json&)> on_event = {});

 private:
  struct Call {
    std::string id;
    int64_t index = -1;
    std::string name;
    std::string arguments;
    Json provider_fields;
  };

  bool read_event(const Json& event) override;
  void read_done() override;
  bool read_whole(const Json& body) override;
  void end_stream() override;
  Json reported_usage() const override { return usage_; }

  bool read_chunk(const Json& chunk);
  void read_choice(const Json& choice, const Json& delta);
  void read_reasoning(const Json& delta);
  void read_usage_in(const Json& holder);
  void read_call(const Json& piece, bool is_whole);
  Call& call_for(const std::string& id, int64_t index, const std::string& name);
  void add_words(const std::string& type, const std::string& words);
  void close_block();
  void add_provider_fields();
  void add_tool_use(const Call& call);
  void close_message();
  void emit(const Json& event);

  Asked asked_;
  std::function<void(const Json&)> on_event_;
  Json open_message_;
  Json usage_;
  int64_t choice_index_ = 0;
  bool block_is_open_ = false;
  std::string reasoning_field_;
  bool has_plain_reasoning_ = false;
  Json provider_fields_;
  std::string blank_;  ///< White space that starts no text block unless words follow.
  std::vector<Call> calls_;
  std::string finish_reason_;
};

/// A message as a chat completion, or as the one chunk of a streamed one.
Json to_chat_completion(const Json& message, bool as_chunk);

}  // namespace opsmith::trajectories
