#include "agents/gateway/gateway_client.hpp"

#include "base/error.hpp"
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

TryAnswer request_try() {
  TryAnswer answer;
  Post post = post_to_gateway(kTryRoute);
  post.on_head = [&](int status, const Headers& headers) {
    if (status != 200) throw base::Error("the gateway refused, with HTTP {}", status);
    answer.exit_code = std::stoi(header(headers, "x-exit-code"));
  };
  post.on_data = [&](std::string_view bytes) { answer.feedback.append(bytes); };
  HttpClient().post(post);
  return answer;
}

}  // namespace opsmith::agents
