#pragma once

#include <stop_token>

#include "agents/gateway/attempt_traffic.hpp"
#include "agents/gateway/http_server.hpp"

// Requests to a provider that are neither recorded nor charged.
namespace opsmith::agents {

/// Asks for a word or two. Throws an Error unless they come.
void probe_endpoint(const Endpoint& endpoint, const std::string& model, const std::stop_token& stop);

/// Answers `count_tokens` from the conversation's endpoint, or else with an estimate.
void count_tokens(HttpCall& call, const Pool& pool, const AttemptTraffic& attempt_traffic, const std::stop_token& stop);

}  // namespace opsmith::agents
