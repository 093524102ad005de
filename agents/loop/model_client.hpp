#pragma once

#include <string>

#include "agents/gateway/http_client.hpp"
#include "base/json.hpp"

namespace opsmith::agents {

/// Asks the model, through the gateway.
class ModelClient {
 public:
  explicit ModelClient(std::string session) : session_(std::move(session)) {}

  /// Returns the reply's message. Retries for about an hour what may pass, then throws.
  Json ask(const Json& request);

 private:
  std::string session_;
  HttpClient http_;
};

}  // namespace opsmith::agents
