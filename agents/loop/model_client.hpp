#pragma once

#include <stdexcept>
#include <string>

#include "agents/gateway/http_client.hpp"
#include "base/json.hpp"

namespace opsmith::agents {

class ContextFull : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Asks the model, through the gateway.
class ModelClient {
 public:
  explicit ModelClient(std::string session) : session_(std::move(session)) {}

  /// Returns the reply's message. Retries a reply that broke off; throws ContextFull, or an Error.
  /// `hints` tell the recording what the request is for, in the headers that Claude Code uses.
  Json ask(const Json& request, const Headers& hints = {});

 private:
  std::string session_;
  HttpClient http_;
};

}  // namespace opsmith::agents
