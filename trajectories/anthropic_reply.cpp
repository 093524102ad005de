#include "trajectories/anthropic_reply.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::trajectories {
namespace {

using base::member;
using base::text_member;

Json parse_or_null(std::string_view text) {
  try {
    return base::parse_json(text, "a reply");
  } catch (const base::Error&) {
    return nullptr;
  }
}

void append_text(Json& block, const char* key, const Json& delta) {
  if (!block[key].is_string()) block[key] = "";
  block[key].get_ref<std::string&>() += text_member(delta, key);
}

// Counts in a later event replace earlier ones; null means "unchanged".
void overlay(Json& target, const Json& changes) {
  if (!changes.is_object()) return;
  if (!target.is_object()) target = Json::object();
  for (const auto& [key, value] : changes.items()) {
    if (!value.is_null()) target[key] = value;
  }
}

}  // namespace

AnthropicReply::AnthropicReply(int status, std::string_view content_type)
    : status_(status),
      streamed_(status == 200 && base::contains(content_type, "text/event-stream")),
      events_([this](std::string_view data) { read_event(data); }) {}

void AnthropicReply::feed(std::string_view bytes) {
  bytes_ += bytes.size();
  if (bytes_ > kMaxBytes) throw base::Error("the reply is larger than {} MiB", kMaxBytes >> 20);
  if (streamed_) {
    events_.feed(bytes);
  } else {
    body_.append(bytes);
  }
}

void AnthropicReply::finish() {
  if (!streamed_) return read_whole_body();
  events_.finish();
  // Some servers end with the stop reason and never send message_stop.
  if (message_.is_null() && error_.empty() && member(open_message_, "stop_reason").is_string()) close_message();
  if (message_.is_null() && error_.empty()) error_ = "the stream ended before the reply did";
}

void AnthropicReply::read_whole_body() {
  Json body = parse_or_null(body_);
  if (status_ == 200 && member(body, "content").is_array()) {
    message_ = std::move(body);
    return;
  }
  const std::string reason = text_member(member(body, "error"), "message");
  error_ = fmt::format("HTTP {}{}: {}", status_, status_ == 200 ? " without a message" : "",
                       base::headline(reason.empty() ? body_ : reason, 500));
}

void AnthropicReply::read_event(std::string_view data) {
  if (!error_.empty() || !message_.is_null()) return;
  const Json event = parse_or_null(data);
  const std::string type = text_member(event, "type");
  const int64_t index = base::integer_member(event, "index");
  const Json& delta = member(event, "delta");

  if (type == "error") {
    error_ = "error in the stream: " + base::headline(text_member(member(event, "error"), "message"), 500);
  } else if (type == "message_start") {
    overlay(open_message_, member(event, "message"));
  } else if (type == "content_block_start" && member(event, "content_block").is_object()) {
    blocks_[index] = {member(event, "content_block"), ""};
  } else if (type == "content_block_delta" && blocks_.contains(index)) {
    Block& block = blocks_[index];
    const std::string kind = text_member(delta, "type");
    if (kind == "text_delta") append_text(block.value, "text", delta);
    if (kind == "thinking_delta") append_text(block.value, "thinking", delta);
    if (kind == "signature_delta") block.value["signature"] = text_member(delta, "signature");
    if (kind == "input_json_delta") block.partial_input += text_member(delta, "partial_json");
    if (kind == "citations_delta") {
      if (!block.value["citations"].is_array()) block.value["citations"] = Json::array();
      block.value["citations"].push_back(member(delta, "citation"));
    }
  } else if (type == "message_delta") {
    overlay(open_message_, delta);
    overlay(open_message_["usage"], member(event, "usage"));
  } else if (type == "message_stop") {
    close_message();
  }
}

void AnthropicReply::close_message() {
  Json content = Json::array();
  for (auto& [index, block] : blocks_) {
    if (!block.partial_input.empty()) {
      // Arguments that were cut off must not be run, or sent back as they are.
      Json input = parse_or_null(block.partial_input);
      block.value["input"] = input.is_object() ? std::move(input) : Json::object();
    }
    content.push_back(std::move(block.value));
  }
  message_ = std::move(open_message_);
  message_["content"] = std::move(content);
}

std::string anthropic_error(std::string_view type, std::string_view message) {
  return base::dump(Json{{"type", "error"}, {"error", {{"type", type}, {"message", message}}}});
}

}  // namespace opsmith::trajectories
