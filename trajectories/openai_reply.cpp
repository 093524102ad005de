#include "trajectories/openai_reply.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "trajectories/chat_messages.hpp"
#include "trajectories/openai_request.hpp"

namespace opsmith::trajectories {
namespace {

using base::integer_member;
using base::member;
using base::text_member;

constexpr size_t kMaxCalls = 1024;
constexpr std::string_view kContextFull = "model_context_window_exceeded";

bool is_an_error(const Json& chunk) {
  return member(chunk, "error").is_object() || !text_member(chunk, "error").empty() ||
         text_member(chunk, "object") == "error";
}

bool server_gave_up(std::string_view reason) {
  return reason == "error" || reason == "abort" || reason == "network_error" ||
         reason == "insufficient_system_resource";
}

// Not from "tool_calls": servers say "stop" after a call, and "tool_calls" after none.
const char* stop_reason(std::string_view finish_reason, bool has_calls) {
  if (finish_reason == "length") return "max_tokens";
  if (finish_reason == kContextFull) return "model_context_window_exceeded";
  if (has_calls) return "tool_use";
  return finish_reason == "content_filter" || finish_reason == "sensitive" ? "refusal" : "end_turn";
}

}  // namespace

OpenAiReply::OpenAiReply(int status, std::string_view content_type, Asked asked,
                         std::function<void(const Json&)> on_event)
    : Reply(status, content_type), asked_(std::move(asked)), on_event_(std::move(on_event)) {}

void OpenAiReply::read_event(std::string_view data) {
  if (base::trim(data) == "[DONE]") return progress_ > 0 ? close_message() : void();
  const Json chunk = parse_or_null(data);
  is_an_error(chunk) ? fail_in_stream(chunk) : read_chunk(chunk, "delta");
}

bool OpenAiReply::read_whole(const Json& body) {
  if (is_an_error(body) || base::array_member(body, "choices").empty()) return false;
  read_chunk(body, "message");
  if (error().empty()) close_message();
  return true;
}

void OpenAiReply::end_stream() {
  if (!finish_reason_.empty()) close_message();
}

void OpenAiReply::read_chunk(const Json& chunk, const char* part) {
  read_usage_in(chunk);
  const Json& choices = base::array_member(chunk, "choices");
  if (choices.empty()) return;
  const Json& choice = choices.front();
  const Json& delta = member(choice, part);
  read_usage_in(choice);

  const std::string reason = text_member(choice, "finish_reason");
  const Json& content = member(delta, "content");
  const std::string text = content.is_structured() || content.is_string() ? joined_blocks(content, "text") : "";
  const bool is_silent = output_bytes_ == 0 && text.empty();
  if (server_gave_up(reason) || (reason == kContextFull && is_silent)) {
    return fail_in_stream({{"error", "the reply ended with " + reason}});
  }
  if (!reason.empty()) finish_reason_ = reason;

  const size_t bytes_before = output_bytes_;
  if (open_message_.is_null()) {
    ++progress_;
    open_message_ = {{"id", "msg_" + base::random_hex(12)},
                     {"type", "message"},
                     {"role", "assistant"},
                     {"model", asked_.model},
                     {"content", Json::array()},
                     {"stop_reason", nullptr},
                     {"stop_sequence", nullptr},
                     {"usage", {{"input_tokens", 0}, {"output_tokens", 0}}}};
    emit({{"type", "message_start"}, {"message", open_message_}});
  }
  // Some hosts send the same text under both names.
  for (const char* field : kReasoningFields) {
    if (!member(delta, field).is_string()) continue;
    const std::string reasoning = text_member(delta, field);
    if (reasoning_field_.empty() || !reasoning.empty()) reasoning_field_ = field;
    if (reasoning.empty()) continue;
    add_words("thinking", reasoning);
    break;
  }
  if (!text.empty()) add_words("text", text);
  for (const Json& piece : base::array_member(delta, "tool_calls")) read_call(piece, !streamed());
  if (output_bytes_ > bytes_before) ++progress_;
}

void OpenAiReply::read_usage_in(const Json& holder) {
  const Json& usage = member(holder, "usage");
  const int64_t prompt = integer_member(usage, "prompt_tokens");
  if (prompt <= 0) return;
  const int64_t cached = std::clamp<int64_t>(
      std::max({integer_member(member(usage, "prompt_tokens_details"), "cached_tokens"),
                integer_member(usage, "prompt_cache_hit_tokens"), integer_member(usage, "cached_tokens")}),
      0, prompt);
  usage_ = {{"input_tokens", prompt - cached},
            {"cache_read_input_tokens", cached},
            {"output_tokens", integer_member(usage, "completion_tokens")}};
}

void OpenAiReply::read_call(const Json& piece, bool is_whole) {
  const Json& function = member(piece, "function");
  const std::string id = text_member(piece, "id");
  const std::string name = text_member(function, "name");
  const Json& given = member(function, "arguments");
  const std::string arguments = given.is_structured() ? base::dump(given) : text_member(function, "arguments");
  if (id.empty() && name.empty() && arguments.empty()) return;
  if (calls_.size() >= kMaxCalls) throw base::Error("the reply has more than {} tool calls", kMaxCalls);

  Call& call = is_whole ? calls_.emplace_back(Call{id}) : call_for(id, integer_member(piece, "index", -1), name);
  if (call.id.empty()) call.id = id;
  if (call.name != name) call.name += name;  // A name comes in pieces, or again with each.
  call.arguments += arguments;
  output_bytes_ += name.size() + arguments.size();
  emit({{"type", "ping"}});
}

// The index may be missing or always 0, and the id missing, repeated, or the same for every call.
OpenAiReply::Call& OpenAiReply::call_for(const std::string& id, int64_t index, const std::string& name) {
  const auto found = std::find_if(calls_.rbegin(), calls_.rend(), [&](const Call& call) {
    const bool index_fits = index < 0 || call.index < 0 || call.index == index;
    return index_fits && (id.empty() || call.id.empty() || call.id == id);
  });
  if (found != calls_.rend()) {
    const bool starts_another = !name.empty() && !found->name.empty() && (id.empty() || name != found->name) &&
                                parse_or_null(found->arguments).is_object();
    if (!starts_another) return *found;
  } else if (name.empty() && id.empty() && !calls_.empty()) {
    return calls_.back();
  }
  return calls_.emplace_back(Call{id, index});
}

void OpenAiReply::add_words(const std::string& type, const std::string& words) {
  output_bytes_ += words.size();
  Json& blocks = open_message_["content"];
  std::string added = words;
  if (!block_is_open_ || blocks.back()["type"] != type) {
    if (type == "text") {
      blank_ += words;
      if (base::trim(words).empty()) return;
      added = std::exchange(blank_, {});
    }
    close_block();
    blocks.push_back({{"type", type}, {type, ""}});
    block_is_open_ = true;
    emit({{"type", "content_block_start"}, {"index", blocks.size() - 1}, {"content_block", blocks.back()}});
  }
  blocks.back()[type].get_ref<std::string&>() += added;
  if (!on_event_) return;
  emit({{"type", "content_block_delta"},
        {"index", blocks.size() - 1},
        {"delta", {{"type", type + "_delta"}, {type, added}}}});
}

void OpenAiReply::close_block() {
  if (!std::exchange(block_is_open_, false)) return;
  Json& blocks = open_message_["content"];
  if (blocks.back()["type"] == "thinking") {
    blocks.back()["signature"] = std::string(kReasoningSignature) + reasoning_field_;
    emit({{"type", "content_block_delta"},
          {"index", blocks.size() - 1},
          {"delta", {{"type", "signature_delta"}, {"signature", blocks.back()["signature"]}}}});
  }
  emit({{"type", "content_block_stop"}, {"index", blocks.size() - 1}});
}

void OpenAiReply::add_tool_use(const Call& call) {
  std::string id = call.id;
  if (id.empty() || !asked_.call_ids.insert(id).second) id = "call_" + base::random_hex(12);
  Json input = base::trim(call.arguments).empty() ? Json::object() : parse_or_null(call.arguments);
  if (input.is_string()) input = parse_or_null(input.get<std::string>());  // It was encoded twice.
  if (!input.is_object()) {
    // Sent back as they are, they would make the server refuse every later request.
    open_message_["malformed_arguments"][id] = call.arguments;
    input = Json::object();
  }
  Json& blocks = open_message_["content"];
  const size_t index = blocks.size();
  blocks.push_back({{"type", "tool_use"},
                    {"id", id},
                    {"name", call.name.empty() ? "unnamed" : call.name},
                    {"input", Json::object()}});
  emit({{"type", "content_block_start"}, {"index", index}, {"content_block", blocks.back()}});
  emit({{"type", "content_block_delta"},
        {"index", index},
        {"delta", {{"type", "input_json_delta"}, {"partial_json", base::dump(input)}}}});
  emit({{"type", "content_block_stop"}, {"index", index}});
  blocks.back()["input"] = std::move(input);
}

void OpenAiReply::close_message() {
  const Json& blocks = open_message_["content"];
  const bool has_thought =
      std::any_of(blocks.begin(), blocks.end(), [](const Json& block) { return block["type"] == "thinking"; });
  // Empty reasoning is not absent reasoning: some servers want it back.
  if (!has_thought && !reasoning_field_.empty() && !calls_.empty()) add_words("thinking", "");
  close_block();
  for (const Call& call : calls_) add_tool_use(call);

  message_ = std::move(open_message_);
  message_["stop_reason"] = stop_reason(finish_reason_, !calls_.empty());
  const Usage counted = usage(asked_.request_bytes);
  message_["usage"] = {{"input_tokens", counted.input},
                       {"cache_read_input_tokens", counted.cache_read},
                       {"output_tokens", counted.output}};
  if (counted.estimated) message_["usage"]["estimated"] = true;
  emit({{"type", "message_delta"},
        {"delta", {{"stop_reason", message_["stop_reason"]}, {"stop_sequence", nullptr}}},
        {"usage", message_["usage"]}});
  emit({{"type", "message_stop"}});
}

void OpenAiReply::emit(const Json& event) {
  if (on_event_) on_event_(event);
}

Json to_chat_completion(const Json& message, bool as_chunk) {
  Json turn = to_chat_turn(member(message, "content"));
  const bool has_calls = turn.contains("tool_calls");
  for (size_t i = 0; as_chunk && has_calls && i < turn["tool_calls"].size(); ++i) turn["tool_calls"][i]["index"] = i;
  const std::string reason = text_member(message, "stop_reason");
  const Usage usage = read_usage(member(message, "usage"));
  Json choice{{"index", 0}, {as_chunk ? "delta" : "message", std::move(turn)}};
  choice["finish_reason"] = reason == "max_tokens" || reason == kContextFull ? "length"
                            : has_calls                                      ? "tool_calls"
                            : reason == "refusal"                            ? "content_filter"
                                                                             : "stop";
  return {{"id", text_member(message, "id")},
          {"object", as_chunk ? "chat.completion.chunk" : "chat.completion"},
          {"created", base::now_ms() / 1000},
          {"model", text_member(message, "model")},
          {"choices", Json::array({std::move(choice)})},
          {"usage",
           {{"prompt_tokens", usage.prompt()}, {"completion_tokens", usage.output}, {"total_tokens", usage.total()}}}};
}

}  // namespace opsmith::trajectories
