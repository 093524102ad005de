#include "agents/providers/dialect.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"
#include "trajectories/wire/openai_request.hpp"

namespace opsmith::agents {
namespace {

using base::member;
using base::text_member;

/// With less room than this for a reply, it is better to compact.
constexpr int64_t kLeastOutputLimit = 2000;
/// The Messages API needs one, and chat completions do not.
constexpr int64_t kDefaultOutputLimit = 16384;

bool mentions(const Fault& fault, const char* pattern) {
  return RE2::PartialMatch(fault.text, pattern);
}

bool turn_on(bool& flag) {
  return !std::exchange(flag, true);
}

}  // namespace

void Dialect::fit(Json& request, const Endpoint& endpoint) {
  const size_t messages = member(request, "messages").size();
  if (messages < std::exchange(sent_messages_, messages)) output_cap_ = 0, unsigned_before_ = 0;  // It was compacted.

  const char* limit_name = request.contains("max_completion_tokens") ? "max_completion_tokens" : "max_tokens";
  sent_output_limit_ =
      base::integer_member(request, limit_name, endpoint.protocol == Protocol::anthropic ? kDefaultOutputLimit : 0);
  for (const int64_t cap : {output_cap_, endpoint.max_output_tokens}) {
    if (cap > 0 && (sent_output_limit_ <= 0 || cap < sent_output_limit_)) sent_output_limit_ = cap;
  }
  request.erase(limit_name);
  if (sent_output_limit_ > 0)
    request[wants_max_completion_tokens_ ? "max_completion_tokens" : limit_name] = sent_output_limit_;

  endpoint.protocol == Protocol::openai ? fit_chat(request) : fit_messages(request);
  if (endpoint.asks_for_token_ids && endpoint.protocol == Protocol::openai) token_id_fields_.add_to(request);
  if (!endpoint.extra_body.empty()) request.merge_patch(Json::parse(endpoint.extra_body));
  request.update(endpoint.sampling.as_json());
}

// Thinking that another endpoint wrote has no signature that this one would take.
void Dialect::fit_messages(Json& request) const {
  size_t position = 0;
  for (Json& message : request["messages"]) {
    const bool is_unsigned = position++ < unsigned_before_;
    if (!member(message, "content").is_array()) continue;
    auto& blocks = message["content"].get_ref<Json::array_t&>();
    const size_t dropped = std::erase_if(blocks, [&](const Json& block) {
      const std::string proof = text_member(block, "signature") + text_member(block, "data");
      return text_member(block, "type").ends_with("thinking") &&
             (is_unsigned || proof.starts_with(trajectories::kReasoningSignature));
    });
    if (dropped > 0 && blocks.empty()) blocks.push_back({{"type", "text"}, {"text", kNoContent}});
  }
  if (base::integer_member(member(request, "thinking"), "budget_tokens") >= sent_output_limit_) {
    request["thinking"]["budget_tokens"] = sent_output_limit_ - 1;
  }
}

void Dialect::fit_chat(Json& request) {
  if (member(request, "stream") == true && !refuses_stream_options_)
    request["stream_options"] = {{"include_usage", true}};
  // GLM would otherwise drop the reasoning that is sent back.
  if (base::contains(base::lower_case(text_member(request, "model")), "glm") && !request.contains("thinking")) {
    request["thinking"] = {{"type", "enabled"}, {"clear_thinking", false}};
  }
  Json& messages = request["messages"];
  has_reasoned_ |= std::any_of(messages.begin(), messages.end(),
                               [](const Json& message) { return message.contains("reasoning_content"); });
  for (Json& message : messages) {
    if (text_member(message, "role") != "assistant") continue;
    const bool has_calls = message.contains("tool_calls");
    if ((demands_reasoning_ || (has_reasoned_ && has_calls)) && !message.contains("reasoning_content"))
      message["reasoning_content"] = text_member(message, "reasoning");
    const Json& content = member(message, "content");
    // NOLINTNEXTLINE(readability-container-size-empty): empty() is false for every JSON string.
    if (!has_calls && !message.contains("function_call") && (content.empty() || content == ""))
      message["content"] = kNoContent;
    drop_refused_fields(message, {"role", "content", "tool_calls"});
    if (!has_calls) continue;
    for (Json& call : message["tool_calls"]) drop_refused_fields(call, {"id", "type", "function"});
  }
}

void Dialect::drop_refused_fields(Json& holder, std::initializer_list<std::string_view> standard) {
  if (!holder.is_object()) return;
  for (const std::string& name : refused_fields_) holder.erase(name);
  for (const auto& [name, value] : holder.items()) {
    if (std::ranges::count(standard, name) == 0) sent_fields_.insert(name);
  }
}

bool Dialect::learn_refused_fields(const Fault& fault) {
  if (!mentions(fault, "(?i)extra (input|field)|additional propert|unknown|unrecogni[sz]ed|unexpected|unsupported"))
    return false;
  const size_t known = refused_fields_.size();
  for (const std::string& name : sent_fields_) {
    if (RE2::PartialMatch(fault.text, "\\b" + RE2::QuoteMeta(name) + "\\b")) refused_fields_.insert(name);
  }
  return refused_fields_.size() > known;
}

bool Dialect::learn_from(const Fault& fault) {
  return token_id_fields_.learn_from(fault) || learn_of_the_request(fault) || token_id_fields_.try_without(fault);
}

bool Dialect::learn_of_the_request(const Fault& fault) {
  if (fault.is_the_endpoints() || fault.kind == Fault::Kind::bad_reply) return false;
  if (mentions(fault, "reasoning_content.*(missing|passed back)|[Mm]issing.*reasoning_content"))
    return turn_on(demands_reasoning_);
  if (mentions(fault, "(?i)use .?max_completion_tokens")) return turn_on(wants_max_completion_tokens_);
  if (mentions(fault, "stream_options")) return turn_on(refuses_stream_options_);
  if (mentions(fault, "(?i)signature.*thinking|thinking.*signature|bound to a different conversation")) {
    return std::exchange(unsigned_before_, sent_messages_) != sent_messages_;
  }
  if (learn_refused_fields(fault)) return true;
  // Either the limit is above the model's, or the room that it reserves is what overflows the context.
  if (!mentions(fault, "max_(completion_|new_)?tokens|output tokens|the completion") ||
      sent_output_limit_ / 2 < kLeastOutputLimit) {
    return false;
  }
  output_cap_ = sent_output_limit_ / 2;
  return true;
}

}  // namespace opsmith::agents
