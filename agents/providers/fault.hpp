#pragma once

#include <chrono>
#include <string>

#include "agents/gateway/http.hpp"

namespace opsmith::agents {

/// How the Messages API says that the context is full. Agents get every server's way of saying so in these words.
inline constexpr const char* kPromptIsTooLong = "prompt is too long";

/// Why a request got no reply.
struct Fault {
  enum class Kind {
    context_full,
    bad_request,
    rate_limit,
    outage,
    unreachable,  ///< Nothing there answered as a model's server does.
    quota,
    bad_key,
    not_found,  ///< The route or the model.
    bad_reply,  ///< One came, but was damaged or empty.
  };

  Kind kind = Kind::outage;
  int status = 0;  ///< Of the response, or the one that an error inside it names.
  std::string text;
  std::chrono::milliseconds retry_after{0};

  /// Whether other requests would meet it too.
  bool is_the_endpoints() const {
    return kind != Kind::context_full && kind != Kind::bad_request && kind != Kind::bad_reply;
  }
  /// For example "quota exhausted (HTTP 402: Insufficient Balance)".
  std::string describe() const;
};

/// `status` is 0 without a response. `text` is the error in a line, and `body` the provider's own, with its codes.
Fault classify(int status, const Headers& headers, const std::string& text, const std::string& body);

/// 0 if the headers give no advice.
std::chrono::milliseconds advised_delay(const Headers& headers);

}  // namespace opsmith::agents
