#include "agents/loop/model_client.hpp"

#include <optional>
#include <thread>

#include "agents/gateway/gateway_client.hpp"
#include "agents/providers/fault.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "trajectories/wire/anthropic_reply.hpp"

namespace opsmith::agents {
namespace {

constexpr int kMaxTries = 64;

}  // namespace

Json ModelClient::ask(const Json& request, const Headers& hints) {
  const std::string body = base::dump(request);
  for (int tries = 1;; ++tries) {
    Headers headers;
    std::optional<trajectories::AnthropicReply> reply;
    Post post = post_to_gateway("/v1/messages");
    post.headers["x-claude-code-session-id"] = session_;
    post.headers.insert(hints.begin(), hints.end());
    post.body = body;
    post.on_head = [&](int status, const Headers& received) {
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
    if (base::contains(error, kPromptIsTooLong)) throw ContextFull(error);
    // The gateway does the backing off.
    if (tries == kMaxTries || header(headers, "x-should-retry") == "false")
      throw base::Error("the model did not answer: {}", error);
    std::this_thread::sleep_for(std::chrono::milliseconds(100 * tries));
  }
}

}  // namespace opsmith::agents
