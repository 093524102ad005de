#include "trajectories/wire/openai_reply.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "trajectories/wire/openai_request.hpp"
#include "trajectories/wire/provider_fields.hpp"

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

std::string words_within(const Json& value) {
  if (value.is_primitive())
    return value.is_string() ? value.get<std::string>() : value.is_null() ? "" : base::dump(value);
  std::string words;
  if (value.is_array()) {
    for (const Json& part : value) words += words_within(part);
  }
  for (const char* name : {"text", "summary", "thinking", "reasoning", "content", "refusal"}) {
    if (words.empty()) words = words_within(member(value, name));
  }
  return words;
}

/// Of the content's parts that are reasoning, or of the others.
std::string words_of_content(const Json& delta, bool of_reasoning) {
  const Json& content = member(delta, "content");
  if (!content.is_array()) return of_reasoning ? "" : words_within(content);
  std::string words;
  for (const Json& part : content) {
    const std::string type = text_member(part, "type");
    if ((type == "thinking" || type.starts_with("reasoning")) == of_reasoning) words += words_within(part);
  }
  return words;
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

bool OpenAiReply::read_event(const Json& event) {
  if (!is_an_error(event)) return read_chunk(event);
  fail_in_stream(event);
  return true;
}

void OpenAiReply::read_done() {
  if (progress_ > 0) close_message();
}

bool OpenAiReply::read_whole(const Json& body) {
  if (is_an_error(body) || base::array_member(body, "choices").empty() || !read_chunk(body)) return false;
  if (error().empty()) close_message();
  return true;
}

void OpenAiReply::end_stream() {
  if (!finish_reason_.empty()) close_message();
}

bool OpenAiReply::read_chunk(const Json& chunk) {
  const auto is_list_or_absent = [](const Json& value) { return value.is_array() || value.is_null(); };
  read_usage_in(chunk);
  if (!is_list_or_absent(member(chunk, "choices"))) return false;
  for (const Json& choice : base::array_member(chunk, "choices")) {
    if (progress_ > 0 && integer_member(choice, "index") != choice_index_) continue;  // The client asked for several.
    choice_index_ = integer_member(choice, "index");
    // Some streams have the message whole, and some repeat it at their end.
    const bool is_whole = !streamed() || (output_bytes_ == 0 && member(choice, "delta").empty());
    const Json& delta = member(choice, is_whole && choice.contains("message") ? "message" : "delta");
    if (!choice.is_object() || !(delta.is_object() || delta.is_null()) ||
        !is_list_or_absent(member(delta, "tool_calls")))
      return false;
    tokens_.read(chunk, choice);
    if (error().empty()) read_choice(choice, delta);
  }
  return true;
}

void OpenAiReply::read_choice(const Json& choice, const Json& delta) {
  read_usage_in(choice);
  const std::string reason = text_member(choice, "finish_reason");
  const std::string text = words_of_content(delta, false) + text_member(delta, "refusal");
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
  read_reasoning(delta);
  gather_message_fields(delta, provider_fields_);
  if (!text.empty()) add_words("text", text);
  for (const Json& piece : base::array_member(delta, "tool_calls")) read_call(piece, !streamed());
  if (base::array_member(delta, "tool_calls").empty() && member(delta, "function_call").is_object())
    read_call({{"function", member(delta, "function_call")}}, !streamed());
  if (output_bytes_ > bytes_before) ++progress_;
}

// Some hosts send the same text in several forms.
void OpenAiReply::read_reasoning(const Json& delta) {
  std::string words;
  for (const char* field : kReasoningFields) {
    if (!member(delta, field).is_string()) continue;
    const std::string more = text_member(delta, field);
    if (reasoning_field_.empty() || (words.empty() && !more.empty())) reasoning_field_ = field;
    if (more != words) words += more;
  }
  has_plain_reasoning_ |= !words.empty();
  if (!has_plain_reasoning_) {
    words = words_of_content(delta, true);
    for (const char* field : {"reasoning_details", "thinking_blocks", "reasoning", "reasoning_content", "thinking"}) {
      if (words.empty() && member(delta, field).is_structured()) words = words_within(member(delta, field));
    }
  }
  if (!words.empty()) add_words("thinking", words);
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
  const std::string arguments = given.is_structured() ? base::dump(given) : words_within(given);
  if (id.empty() && name.empty() && arguments.empty() && (calls_.empty() || is_whole)) return;
  if (calls_.size() >= kMaxCalls) throw base::Error("the reply has more than {} tool calls", kMaxCalls);

  Call& call = is_whole ? calls_.emplace_back(Call{id}) : call_for(id, integer_member(piece, "index", -1), name);
  if (call.id.empty()) call.id = id;
  if (call.name != name) call.name += name;  // A name comes in pieces, or again with each.
  call.arguments += arguments;
  gather_call_fields(piece, call.provider_fields);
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

void OpenAiReply::add_provider_fields() {
  Json of_calls;
  for (const Call& call : calls_) {
    if (!call.provider_fields.is_null()) of_calls[call.id] = call.provider_fields;
  }
  if (provider_fields_.is_null() && of_calls.is_null()) return;
  Json& blocks = open_message_["content"];
  blocks.push_back(provider_fields_block(provider_fields_, of_calls));
  emit({{"type", "content_block_start"}, {"index", blocks.size() - 1}, {"content_block", blocks.back()}});
  emit({{"type", "content_block_stop"}, {"index", blocks.size() - 1}});
}

void OpenAiReply::add_tool_use(const Call& call) {
  const std::string& id = call.id;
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
  for (Call& call : calls_) {
    if (call.id.empty() || !asked_.call_ids.insert(call.id).second) call.id = "call_" + base::random_hex(12);
  }
  add_provider_fields();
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
  // A Messages endpoint wants its signed thinking back. This is where LiteLLM's clients look for it.
  for (const Json& block : base::array_member(message, "content")) {
    const std::string proof = text_member(block, "signature") + text_member(block, "data");
    if (!proof.empty() && !proof.starts_with(kReasoningSignature)) turn["thinking_blocks"].push_back(block);
  }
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
