#include "trajectories/wire/anthropic_reply.hpp"

#include <utility>

namespace opsmith::trajectories {
namespace {

using base::member;
using base::text_member;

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

bool AnthropicReply::read_event(const Json& event) {
  const std::string type = text_member(event, "type");
  const int64_t index = base::integer_member(event, "index");
  const Json& delta = member(event, "delta");

  if (type == "error" || member(event, "error").is_object()) {
    fail_in_stream(event);
    return true;
  }
  if (type == "ping" || event.empty()) return true;
  if (type.empty()) return false;
  ++progress_;

  if (type == "message_start") {
    overlay(open_message_, member(event, "message"));
    return blocks_.empty();  // Or a proxy has begun again, and the reply would say things twice.
  }
  if (type == "content_block_delta") return read_delta(index, delta);
  if (type == "content_block_start") {
    if (!member(event, "content_block").is_object()) return false;
    start_block(index, member(event, "content_block"));
  } else if (type == "message_delta") {
    overlay(open_message_, delta);
    overlay(open_message_["usage"], member(event, "usage"));
  } else if (type == "message_stop") {
    close_message();
  } else if (type != "content_block_stop") {
    // The API may gain kinds of event, which clients are told to pass over. They are recorded.
    Json& unknown = open_message_["unknown_events"];
    if (!unknown.is_array()) unknown = Json::array();
    unknown.push_back(event);
    return delta.is_null();
  }
  return true;
}

void AnthropicReply::start_block(int64_t index, Json value) {
  latest_at_[index] = blocks_.size();
  blocks_.push_back({std::move(value), ""});
}

bool AnthropicReply::read_delta(int64_t index, const Json& delta) {
  const std::string kind = text_member(delta, "type");
  const auto is_open = [&](const std::string& type) {
    return latest_at_.contains(index) && text_member(blocks_[latest_at_[index]].value, "type").ends_with(type);
  };
  for (const std::string type : {"text", "thinking"}) {
    if (kind == type + "_delta" && !is_open(type)) start_block(index, {{"type", type}, {type, ""}});
  }
  if (kind.empty() || !latest_at_.contains(index)) return false;
  Block& block = blocks_[latest_at_[index]];
  for (const auto& [key, value] : delta.items()) {
    // NOLINTNEXTLINE(readability-container-size-empty): empty() is false for every JSON string.
    if (key == "type" || value.is_null() || value == "") continue;
    if (key == "citation") {
      if (!block.value["citations"].is_array()) block.value["citations"] = Json::array();
      block.value["citations"].push_back(value);
    } else if (key == "partial_json") {
      if (!value.is_string() || !is_open("tool_use")) return false;
      block.partial_input += value.get_ref<const std::string&>();
    } else if (value.is_string() && key != "signature") {
      if (!block.value[key].is_string()) block.value[key] = "";
      block.value[key].get_ref<std::string&>() += value.get_ref<const std::string&>();
    } else if (key == "text" || key == "thinking") {
      return false;
    } else {
      block.value[key] = value;
    }
  }
  for (const char* key : {"text", "thinking", "partial_json"}) output_bytes_ += text_member(delta, key).size();
  return true;
}

void AnthropicReply::close_message() {
  Json content = blocks_.empty() ? base::array_member(open_message_, "content") : Json::array();
  for (Block& block : blocks_) {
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

std::string as_event(const Json& event) {
  return "event: " + text_member(event, "type") + "\ndata: " + base::dump(event) + "\n\n";
}

std::string as_event_stream(const Json& message) {
  Json opening = message;
  opening.update({{"content", Json::array()}, {"stop_reason", nullptr}});
  std::string stream = as_event({{"type", "message_start"}, {"message", std::move(opening)}});
  size_t index = 0;
  for (Json block : base::array_member(message, "content")) {
    std::vector<Json> deltas;
    for (const std::string key : {"text", "thinking", "signature"}) {
      if (block.contains(key)) deltas.push_back({{"type", key + "_delta"}, {key, std::exchange(block[key], "")}});
    }
    if (block.contains("input")) {
      deltas.push_back(
          {{"type", "input_json_delta"}, {"partial_json", base::dump(std::exchange(block["input"], Json::object()))}});
    }
    stream += as_event({{"type", "content_block_start"}, {"index", index}, {"content_block", block}});
    for (const Json& delta : deltas)
      stream += as_event({{"type", "content_block_delta"}, {"index", index}, {"delta", delta}});
    stream += as_event({{"type", "content_block_stop"}, {"index", index++}});
  }
  stream += as_event({{"type", "message_delta"},
                      {"delta", {{"stop_reason", member(message, "stop_reason")}, {"stop_sequence", nullptr}}},
                      {"usage", member(message, "usage")}});
  return stream + as_event({{"type", "message_stop"}});
}

std::string anthropic_error(std::string_view type, std::string_view message) {
  return base::dump(Json{{"type", "error"}, {"error", {{"type", type}, {"message", message}}}});
}

}  // namespace opsmith::trajectories
