#include "agents/gateway/model_request.hpp"

#include <cstring>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "trajectories/openai_request.hpp"

namespace opsmith::agents {
namespace {

size_t end_of_string(std::string_view text, size_t opening) {
  for (size_t quote = opening; (quote = text.find('"', quote + 1)) != std::string_view::npos;) {
    if ((quote - text.find_last_not_of('\\', quote - 1)) % 2 == 1) return quote;
  }
  throw base::Error("the request ends inside a string");
}

/// The text of each member of an object. Parsing a long history would cost milliseconds before every first byte.
std::map<std::string_view, std::string_view> outline(std::string_view text) {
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

bool has_foreign_thinking(std::string_view body) {
  const std::string_view mark = trajectories::kReasoningSignature;
  return ::memmem(body.data(), body.size(), mark.data(), mark.size()) != nullptr;
}

}  // namespace

ModelRequest::ModelRequest(std::string body, Protocol protocol) : body_(std::move(body)), protocol_(protocol) {
  auto members = outline(body_);
  if (!members["messages"].starts_with('[')) throw base::Error("the request has no messages");
  streams_ = members["stream"] == "true";
  wants_usage_ = base::contains(members["stream_options"], "true");
  if (const std::string_view model = members["model"]; model.starts_with('"')) {
    model_ = base::parse_json(model, "the request's model").get<std::string>();
    model_at_ = static_cast<size_t>(model.data() - body_.data());
    model_bytes_ = model.size();
  }
}

ModelRequest::Outbound ModelRequest::for_endpoint(const Endpoint& endpoint, Dialect& dialect) const {
  Outbound outbound{.asked = {endpoint.model_for(model_), body_.size()}};
  const std::string& model = outbound.asked.model;
  const bool needs_no_parsing = protocol_ == Protocol::anthropic && endpoint.protocol == protocol_ && model_at_ > 0 &&
                                dialect.is_plain() && endpoint.extra_body.empty() && endpoint.max_output_tokens == 0 &&
                                !has_foreign_thinking(body_);
  if (needs_no_parsing) {
    if (model != model_)
      outbound.changed_body = std::string(body_).replace(model_at_, model_bytes_, base::dump(Json(model)));
    return outbound;
  }
  Json request = in_protocol(endpoint.protocol);
  request["model"] = model;
  dialect.fit(request, endpoint);
  for (const Json& message : request["messages"]) {
    for (const Json& call : base::array_member(message, "tool_calls")) {
      outbound.asked.call_ids.insert(base::text_member(call, "id"));
    }
  }
  outbound.changed_body = base::dump(request);
  return outbound;
}

void ModelRequest::show_to(Dialect& dialect, const Endpoint& endpoint) const {
  Json request = in_protocol(endpoint.protocol);
  dialect.fit(request, endpoint);
}

Json ModelRequest::as_messages() const {
  try {
    return in_protocol(Protocol::anthropic);
  } catch (const base::Error&) {
    return {{"messages", Json::array()}, {"unparsed", body_}};
  }
}

Json ModelRequest::in_protocol(Protocol protocol) const {
  Json request = base::parse_json(body_, "the request");
  if (!base::member(request, "messages").is_array()) throw base::Error("the request has no messages");
  if (protocol == protocol_) return request;
  return protocol == Protocol::openai ? trajectories::to_chat_request(request)
                                      : trajectories::from_chat_request(request);
}

}  // namespace opsmith::agents
