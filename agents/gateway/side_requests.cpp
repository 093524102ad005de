#include "agents/gateway/side_requests.hpp"

#include "agents/gateway/http_client.hpp"
#include "agents/gateway/transfer.hpp"
#include "base/error.hpp"

namespace opsmith::agents {

void probe_endpoint(const Endpoint& endpoint, const std::string& model, const std::stop_token& stop) {
  const ModelRequest request(
      base::dump(
          Json{{"model", model}, {"max_tokens", 16}, {"messages", {{{"role", "user"}, {"content", "Say OK."}}}}}),
      Protocol::anthropic);
  for (Dialect dialect;;) {
    const ModelRequest::Outbound outbound = request.for_endpoint(endpoint, dialect);
    const auto [status, headers, body] =
        post_and_wait({.url = endpoint.chat_url(),
                       .route = endpoint.route,
                       .headers = endpoint.request_headers(),
                       .body = outbound.changed_body ? *outbound.changed_body : request.body(),
                       .stop = stop},
                      std::chrono::minutes(2));
    const auto reply = make_reply(endpoint.protocol, status, headers, outbound.asked, {});
    reply->feed(without_secrets(body, endpoint.secrets()));
    reply->finish();
    if (!reply->message().is_null()) return;
    const Fault fault = classify(status, headers, reply->error(), reply->error_body());
    if (!dialect.learn_from(fault)) throw base::Error("{}", fault.text);
  }
}

void count_tokens(HttpCall& call, const Pool& pool, const AttemptTraffic& attempt_traffic,
                  const std::stop_token& stop) {
  std::string body = call.read_body();
  int64_t count = trajectories::estimate_tokens(body.size());
  const std::shared_ptr<const Endpoint> endpoint = pool.preferred_endpoint(attempt_traffic.affinity);
  if (endpoint && endpoint->protocol == Protocol::anthropic) {
    try {
      Json request = base::parse_json(body, "the request");
      request["model"] = endpoint->model_for(base::text_member(request, "model"));
      body = base::dump(request);
      Headers headers;
      if (call.headers.contains("anthropic-beta")) headers["anthropic-beta"] = call.headers.at("anthropic-beta");
      const ShortAnswer answer = post_and_wait({.url = endpoint->base_url + call.target,
                                                .route = endpoint->route,
                                                .headers = endpoint->request_headers(headers),
                                                .body = body,
                                                .stop = stop},
                                               std::chrono::seconds(30));
      count = base::integer_member(base::parse_json(answer.body, "the count"), "input_tokens", count);
    } catch (const std::exception&) {
      count = trajectories::estimate_tokens(body.size());  // Many hosts lack this route.
    }
  }
  call.respond(200, {{"content-type", "application/json"}}, base::dump(Json{{"input_tokens", count}}));
}

}  // namespace opsmith::agents
