#include "agents/gateway/model_request.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "trajectories/wire/chat_messages.hpp"
#include "trajectories/wire/cut_characters.hpp"
#include "trajectories/wire/openai_request.hpp"

namespace opsmith::agents {
namespace {

size_t end_of_string(std::string_view text, size_t opening) {
  for (size_t quote = opening; (quote = text.find('"', quote + 1)) != std::string_view::npos;) {
    if ((quote - text.find_last_not_of('\\', quote - 1)) % 2 == 1) return quote;
  }
  throw base::Error("the request ends inside a string");
}

/// The text of each member of an object. Parsing a long history would cost milliseconds before every first byte.
std::map<std::string_view, std::string_view> outline(std::string_view text, std::vector<size_t>& message_starts) {
  std::map<std::string_view, std::string_view> members;
  if (!base::trim(text).starts_with('{')) throw base::Error("the request is not a JSON object");
  std::string_view name;
  size_t value_at = 0;
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') {
      const size_t end = end_of_string(text, at);
      if (value_at == 0) name = text.substr(at + 1, end - at - 1);
      at = end;
    } else if (letter == '{' || letter == '[') {
      if (depth == 1 && name == "messages") message_starts.clear();
      if (depth == 2 && name == "messages") message_starts.push_back(at);
      if (++depth > base::kMaxJsonDepth)
        throw base::Error("the request nests deeper than {} levels", base::kMaxJsonDepth);
    } else if (depth == 1 && letter == ':') {
      value_at = at + 1;
    } else if (depth == 1 && (letter == ',' || letter == '}')) {
      if (value_at > 0) members[name] = base::trim(text.substr(value_at, at - value_at));
      if (letter == '}') return members;
      value_at = 0;
    } else if (letter == '}' || letter == ']') {
      --depth;
    }
  }
  throw base::Error("the request ends inside its object");
}

bool is_a_reply(const Json& message) {
  return base::text_member(message, "role") == "assistant";
}

bool has_foreign_thinking(std::string_view body) {
  const std::string_view mark = trajectories::kReasoningSignature;
  return ::memmem(body.data(), body.size(), mark.data(), mark.size()) != nullptr;
}

}  // namespace

ModelRequest::ModelRequest(std::string body, Protocol protocol) : body_(std::move(body)), protocol_(protocol) {
  trajectories::replace_lone_surrogates(body_);  // As when a client clips a tool's output.
  auto members = outline(body_, message_starts_);
  messages_text_ = members["messages"];
  if (!messages_text_.starts_with('[')) throw base::Error("the request has no messages");
  for (size_t& start : message_starts_) start -= offset_of(messages_text_);
  streams_ = members["stream"] == "true";
  wants_usage_ = base::contains(members["stream_options"], "true");
  if (members["model"].starts_with('"')) {
    model_text_ = members["model"];
    model_ = base::parse_json(model_text_, "the request's model").get<std::string>();
  }
}

ModelRequest::Outbound ModelRequest::for_endpoint(const Endpoint& endpoint, Memory& memory) const {
  Outbound outbound{.asked = {endpoint.model_for(model_), body_.size()}};
  const std::string& model = outbound.asked.model;
  if (protocol_ == Protocol::anthropic && endpoint.protocol == Protocol::openai) {
    while (!translate(endpoint, memory, outbound)) memory.translated = {};
    return outbound;
  }
  const bool needs_no_parsing = protocol_ == Protocol::anthropic && !model_text_.empty() && memory.dialect.is_plain() &&
                                endpoint.extra_body.empty() && endpoint.max_output_tokens == 0 &&
                                !has_foreign_thinking(body_);
  if (needs_no_parsing && model == model_) return outbound;
  std::string body;
  if (needs_no_parsing) {
    body = body_;
    body.replace(offset_of(model_text_), model_text_.size(), base::dump(Json(model)));
  } else {
    Json request = in_protocol(endpoint.protocol);
    request["model"] = model;
    memory.dialect.fit(request, endpoint, message_starts_.size());
    body = base::dump(request);
  }
  body.shrink_to_fit();
  outbound.changed_body = std::make_shared<const std::string>(std::move(body));
  return outbound;
}

bool ModelRequest::translate(const Endpoint& endpoint, Memory& memory, Outbound& outbound) const {
  // All of the request but the messages from there on.
  const auto hash_up_to = [&](size_t bytes) {
    const std::hash<std::string_view> hash;
    const std::string_view whole = body_;
    const size_t start = offset_of(messages_text_);
    return hash(whole.substr(0, start + bytes)) * 31 + hash(whole.substr(start + messages_text_.size()));
  };
  Memory::Translated& known = memory.translated;
  const bool knows_some = known.messages > 0;
  if (knows_some &&
      (known.messages >= message_starts_.size() || message_starts_[known.messages] != known.source_bytes ||
       hash_up_to(known.source_bytes) != known.source_hash)) {
    return false;
  }
  const Json rest = base::parse_json(
      knows_some ? fmt::format("{{\"messages\":[{}}}", messages_text_.substr(known.source_bytes)) : body_,
      "the request");
  const Json& sources = base::array_member(rest, "messages");
  Json chat = trajectories::to_chat_request(rest);
  chat["model"] = outbound.asked.model;
  memory.dialect.fit(chat, endpoint, message_starts_.size());
  // Only at a reply can a history be cut: what others say is joined to what came before.
  if (knows_some &&
      (sources.empty() || !is_a_reply(sources.front()) || known.history_rule != memory.dialect.history_rule()))
    return false;

  const Json messages = std::move(chat["messages"]);
  chat.erase("messages");
  std::string head;
  if (!knows_some) {
    head = base::dump(chat);
    head.back() = ',';
    head += "\"messages\":[";
  }
  auto body = std::make_shared<std::string>();
  body->reserve(head.size() + known.text.size() +
                (knows_some ? messages_text_.size() - known.source_bytes : body_.size()));
  body->append(head).append(known.text);
  size_t text_end = 0;
  for (const Json& message : messages) {
    if (is_a_reply(message)) text_end = body->size();
    for (const Json& call : base::array_member(message, "tool_calls"))
      known.call_ids.insert(base::text_member(call, "id"));
    body->append(base::dump(message)) += ',';
  }
  if (body->back() == ',') body->pop_back();
  body->append("]}");

  outbound.changed_body = body;
  outbound.asked.call_ids = known.call_ids;
  const auto last_reply = std::find_if(sources.rbegin(), sources.rend(), is_a_reply);
  const bool has_known_part = last_reply != sources.rend() && (knows_some || last_reply + 1 != sources.rend());
  if (!has_known_part || known.messages + sources.size() != message_starts_.size()) {
    known = {};
    return true;
  }
  known.messages += static_cast<size_t>(sources.rend() - last_reply) - 1;
  known.source_bytes = message_starts_[known.messages];
  known.source_hash = hash_up_to(known.source_bytes);
  known.text = std::string_view(*body).substr(0, text_end);
  known.body = std::move(body);
  known.history_rule = memory.dialect.history_rule();
  return true;
}

void ModelRequest::show_to(Dialect& dialect, const Endpoint& endpoint) const {
  Json request = in_protocol(endpoint.protocol);
  dialect.fit(request, endpoint, message_starts_.size());
}

Json ModelRequest::as_messages() const {
  try {
    return in_protocol(Protocol::anthropic);
  } catch (const base::Error&) {
    return {{"messages", Json::array()}, {"unparsed", body_}};
  }
}

std::string ModelRequest::latest_results() const {
  std::string results;
  std::string_view rest = messages_text_;
  for (size_t index = message_starts_.size(); index-- > 0; rest = rest.substr(0, message_starts_[index])) {
    const std::string_view text = rest.substr(message_starts_[index]);
    const Json message = trajectories::parse_or_null(text.substr(0, text.rfind('}') + 1));
    if (is_a_reply(message)) break;
    if (base::text_member(message, "role") == "tool") results += base::dump(base::member(message, "content"));
    for (const Json& block : base::array_member(message, "content")) {
      if (base::text_member(block, "type") == "tool_result")
        results += trajectories::tool_result_text(base::member(block, "content"));
    }
  }
  return results;
}

Json ModelRequest::in_protocol(Protocol protocol) const {
  Json request = base::parse_json(body_, "the request");
  if (!base::member(request, "messages").is_array()) throw base::Error("the request has no messages");
  if (protocol == protocol_) return request;
  return protocol == Protocol::openai ? trajectories::to_chat_request(request)
                                      : trajectories::from_chat_request(request);
}

}  // namespace opsmith::agents
