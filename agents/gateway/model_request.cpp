#include "agents/gateway/model_request.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "trajectories/wire/chat_messages.hpp"
#include "trajectories/wire/cut_characters.hpp"
#include "trajectories/wire/openai_request.hpp"

namespace opsmith::agents {
namespace {

std::string latest_tool_results(const Json& messages) {
  std::string results;
  for (auto message = messages.rbegin(); message != messages.rend(); ++message) {
    const std::string role = base::text_member(*message, "role");
    if (role == "assistant") break;
    if (role == "tool") results += base::dump(base::member(*message, "content"));
    for (const Json& block : base::array_member(*message, "content")) {
      if (base::text_member(block, "type") == "tool_result")
        results += trajectories::tool_result_text(base::member(block, "content"));
    }
  }
  return results;
}

std::set<std::string> call_ids_in(const Json& chat) {
  std::set<std::string> ids;
  for (const Json& message : base::array_member(chat, "messages")) {
    for (const Json& call : base::array_member(message, "tool_calls")) ids.insert(base::text_member(call, "id"));
  }
  return ids;
}

}  // namespace

ModelRequest::ModelRequest(std::string body, Protocol protocol) : body_(std::move(body)), protocol_(protocol) {
  trajectories::replace_lone_surrogates(body_);  // As when a client clips a tool's output.
  const Json request = in_protocol(protocol);
  const Json& messages = base::member(request, "messages");
  if (!messages.is_array()) throw base::Error("the request has no messages");
  model_ = base::text_member(request, "model");
  sampling_ = Sampling::in_request(request);
  latest_results_ = std::hash<std::string>()(latest_tool_results(messages));
  streams_ = base::member(request, "stream") == true;
  wants_usage_ = base::member(base::member(request, "stream_options"), "include_usage") == true;
}

ModelRequest::Outbound ModelRequest::for_endpoint(const Endpoint& endpoint, Dialect& dialect) const {
  Outbound outbound{.asked = {endpoint.model_for(model_), body_.size()}, .sampling = sampling_, .streams = streams_};
  const std::string& model = outbound.asked.model;
  const bool fits_as_it_is = protocol_ == Protocol::anthropic && endpoint.protocol == protocol_ && !model_.empty() &&
                             dialect.is_plain() && endpoint.extra_body.empty() && endpoint.max_output_tokens == 0 &&
                             !base::contains(body_, trajectories::kReasoningSignature);
  if (fits_as_it_is && model == model_ && endpoint.sampling.empty()) return outbound;
  if (fits_as_it_is) {
    OrderedJson request = OrderedJson::parse(body_);  // The model reads a tool's parameters in their order.
    request["model"] = model;
    if (const Json ours = endpoint.sampling.as_json(); !ours.empty()) {
      Json settings = sampling_.empty() ? Json::object() : Json::parse(sampling_);
      settings.update(ours);
      outbound.sampling = base::dump(settings);
      request.update(OrderedJson::parse(outbound.sampling));
    }
    outbound.changed_body = base::dump(request);
  } else {
    Json request = in_protocol(endpoint.protocol);
    request["model"] = model;
    dialect.fit(request, endpoint);
    if (endpoint.protocol != protocol_) outbound.asked.call_ids = call_ids_in(request);
    outbound.sampling = Sampling::in_request(request);
    outbound.streams = base::member(request, "stream") == true;
    outbound.changed_body = base::dump(request);
  }
  outbound.changed_body->shrink_to_fit();  // Hundreds may be held for minutes.
  return outbound;
}

void ModelRequest::show_to(Dialect& dialect, const Endpoint& endpoint) const {
  Json request = in_protocol(endpoint.protocol);
  dialect.fit(request, endpoint);
}

Json ModelRequest::in_protocol(Protocol protocol) const {
  Json request = base::parse_json(body_, "the request");
  if (protocol == protocol_) return request;
  return protocol == Protocol::openai ? trajectories::to_chat_request(request)
                                      : trajectories::from_chat_request(request);
}

}  // namespace opsmith::agents
