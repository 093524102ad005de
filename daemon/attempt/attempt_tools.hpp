#pragma once

#include "agents/agent.hpp"
#include "daemon/attempt/disk_watch.hpp"
#include "daemon/devices/lease_client.hpp"
#include "daemon/store/output_folder.hpp"

namespace opsmith::daemon {

/// What an attempt tells its campaign. Called on the attempt's thread, or on the gateway's.
struct AttemptEvents {
  /// `used` is how much of its time limit an attempt that goes on had taken before.
  std::function<void(std::chrono::milliseconds used)> on_agent_started;
  std::function<void(int round, const std::string& activity)> on_activity;
  /// Something worth a line; `device` is the one it happened on, or -1.
  std::function<void(int device, const std::string& text)> on_notice;
  /// The same for a model request that failed, which the gateway has logged already.
  std::function<void(const std::string& text)> on_request_failure;
  std::function<void(const agents::Spend&)> on_spend;
  /// Its agent cannot work for this reason, or can again if that is empty.
  std::function<void(const std::string& reason)> on_pause;
  /// No further attempt should start.
  std::function<void(const std::string& reason)> on_halt;
};

struct AttemptTools {
  const Plan& plan;
  const agents::AgentResources& agent_resources;
  const sandbox::Judge& judge;
  OutputFolder& output;
  LeaseClient& devices;
  agents::Account& campaign_account;
  DiskWatch& disks;
};

}  // namespace opsmith::daemon
