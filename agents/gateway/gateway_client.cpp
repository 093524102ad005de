#include "agents/gateway/gateway_client.hpp"

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace opsmith::agents {

Post post_to_gateway(const std::string& route) {
  const std::string socket = base::environment_variable(kSocketVariable);
  if (socket.empty()) {
    throw base::Error(
        "this command is for agents in a campaign; to judge a folder, use opsmith eval OPERATOR --solution DIR");
  }
  return {.url = "http://gateway" + route,
          .unix_socket = socket,
          .headers = {{"x-api-key", base::environment_variable(kTokenVariable)}, {"content-type", "application/json"}}};
}

TryAnswer request_try(const TryRequest& request) {
  Post post = post_to_gateway(kTryRoute);
  if (request.case_number) post.headers.insert({kCaseHeader, std::to_string(*request.case_number)});
  post.on_head = [&](int status, const Headers& /*headers*/) {
    if (status != 200) throw base::Error("the gateway refused, with HTTP {}", status);
  };
  std::string body;
  post.on_data = [&](std::string_view bytes) { body.append(bytes); };
  HttpClient().post(post);
  const Json answer = base::parse_json(body, "the gateway's answer");
  return {answer.at("exit_code"), answer.at("feedback"), answer.at("verdict")};
}

}  // namespace opsmith::agents
