#pragma once

#include <stop_token>

namespace opsmith::daemon {

class BoundedServer;
struct RewardService;

/// Adds /api/v1/judgements and /api/v1/prompts. Without a service they say how to get one.
/// Requests that wait end when `stopping` comes.
void route_rewards(BoundedServer& server, const RewardService* service, const std::stop_token& stopping);

}  // namespace opsmith::daemon
