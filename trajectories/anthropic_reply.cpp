#include "trajectories/anthropic_reply.hpp"

namespace opsmith::trajectories {
namespace {

using base::member;
using base::text_member;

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

bool AnthropicReply::read_whole(const Json& body) {
  if (!member(body, "content").is_array()) return false;
  message_ = body;
  output_bytes_ = base::dump(member(body, "content")).size();
  ++progress_;
  return true;
}

// Some servers end with the stop reason and never send message_stop.
void AnthropicReply::end_stream() {
  if (member(open_message_, "stop_reason").is_string()) close_message();
}

Json AnthropicReply::reported_usage() const {
  return member(message_.is_null() ? open_message_ : message_, "usage");
}

void AnthropicReply::read_event(std::string_view data) {
  const Json event = parse_or_null(data);
  const std::string type = text_member(event, "type");
  const int64_t index = base::integer_member(event, "index");
  const Json& delta = member(event, "delta");

  if (type == "error" || member(event, "error").is_object()) return fail_in_stream(event);
  if (type.empty() || type == "ping") return;
  ++progress_;
  for (const char* key : {"text", "thinking", "partial_json"}) output_bytes_ += text_member(delta, key).size();

  if (type == "message_start") {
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
      if (!input.is_object())
        open_message_["malformed_arguments"][text_member(block.value, "id")] = block.partial_input;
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
