#include "agents/loop/model_client.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <thread>

#include "agents/gateway/gateway_client.hpp"
#include "base/error.hpp"
#include "trajectories/anthropic_reply.hpp"

namespace opsmith::agents {
namespace {

constexpr int kMaxTries = 64;

bool may_pass(int status, const Headers& headers) {
  if (const std::string advice = header(headers, "x-should-retry"); !advice.empty()) return advice == "true";
  return status < 300 || status == 408 || status == 409 || status == 429 || status >= 500;
}

std::chrono::duration<double> pause_before_retry(int tries, const Headers& headers) {
  double seconds = std::strtod(header(headers, "retry-after-ms").c_str(), nullptr) / 1000;
  if (!(seconds > 0)) seconds = std::strtod(header(headers, "retry-after").c_str(), nullptr);
  return std::chrono::duration<double>(seconds > 0 ? std::min(seconds, 3600.0)
                                                   : std::min(std::ldexp(0.25, tries), 60.0));
}

}  // namespace

Json ModelClient::ask(const Json& request) {
  const std::string body = base::dump(request);
  for (int tries = 1;; ++tries) {
    int status = 0;
    Headers headers;
    std::optional<trajectories::AnthropicReply> reply;
    Post post = post_to_gateway("/v1/messages");
    post.headers["x-claude-code-session-id"] = session_;
    post.body = body;
    post.on_head = [&](int received_status, const Headers& received) {
      status = received_status;
      headers = received;
      reply.emplace(status, header(headers, "content-type"));
    };
    post.on_data = [&](std::string_view bytes) { reply->feed(bytes); };

    std::string error;
    try {
      http_.post(post);
    } catch (const base::Error& failure) {
      error = failure.what();
    }
    if (reply) {
      reply->finish();
      if (!reply->message().is_null()) return reply->message();
      error = reply->error();
    }
    if (tries == kMaxTries || !may_pass(status, headers)) throw base::Error("the model did not answer: {}", error);
    std::this_thread::sleep_for(pause_before_retry(tries, headers));
  }
}

}  // namespace opsmith::agents
