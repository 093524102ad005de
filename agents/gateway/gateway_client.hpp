#pragma once

#include "agents/gateway/gateway.hpp"
#include "agents/gateway/http_client.hpp"

namespace opsmith::agents {

inline constexpr const char* kSocketVariable = "OPSMITH_GATEWAY";
inline constexpr const char* kTokenVariable = "OPSMITH_TOKEN";

/// From inside an agent's jail: a request to a route of the gateway, still without body and callbacks.
/// Throws anywhere else.
Post post_to_gateway(const std::string& route);

/// From inside an agent's jail: has the workspace judged.
TryAnswer request_try(const TryRequest& request);

}  // namespace opsmith::agents
