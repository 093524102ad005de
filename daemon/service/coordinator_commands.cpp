// The part of the coordinator that answers `status`, `cancel`, `pause`, `resume`, `retry` and `devices`.

#include <csignal>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/time.hpp"
#include "daemon/campaign/until.hpp"
#include "daemon/service/coordinator.hpp"

namespace opsmith::daemon {

using messages::Action;

ServiceStatus Coordinator::status() const {
  ServiceStatus status{::getpid(), settings_.page, {}, allocator_.devices(Clock::now()), allocator_.waiting()};
  for (DeviceStatus& device : status.devices) {
    if (device.campaign == kRewards) device.campaign = 0;
  }
  for (const auto& [id, record] : registry_.campaigns) status.campaigns.push_back(listing_of(record));
  return status;
}

CampaignListing Coordinator::listing_of(const CampaignRecord& record) const {
  const auto active = active_.find(record.id);
  const int pid = active == active_.end() ? 0 : active->second.process ? active->second.process->pid() : ::getpid();
  return {.id = record.id,
          .pid = std::max(pid, 0),
          .output = record.output,
          .state = record.is_live() && record.is_paused ? CampaignState::paused : record.state,
          .exit_code = record.is_live() ? std::nullopt : std::optional(record.exit_code),
          .error = record.error,
          .waits_because = obstacle(record.id),
          .log = log_of(record.id),
          .progress = record.progress};
}

std::optional<Message> Coordinator::take_command(messages::ReturnAddress from, const messages::Command& command) {
  if (!registry_.campaigns.contains(command.campaign))
    throw base::Error("there is no campaign {}; see opsmith status", command.campaign);
  CampaignRecord& record = registry_.campaigns.at(command.campaign);
  if (!record.is_live()) return command_after_end(from.peer, record, command);
  ActiveCampaign& active = active_.at(record.id);
  if (command.action == Action::pause || command.action == Action::resume)
    record.is_paused = command.action == Action::pause;
  active.is_cancelled |= command.action == Action::cancel && command.operators.empty();
  save();
  if (!active.has_joined) return command_while_starting(record.id, command);

  active.unanswered_commands.insert(from);
  send(active.peer, messages::ForwardedCommand{from, {record.id, command.action, command.operators, command.at_once}});
  return std::nullopt;
}

messages::CommandResult Coordinator::command_while_starting(int id, const messages::Command& command) {
  if (command.action == Action::retry || !command.operators.empty())
    throw base::Error("campaign {} is still starting; try again in a moment", id);
  if (command.action != Action::cancel) return {command.action == Action::pause ? "paused" : "resumed"};
  active_.at(id).process->signal(SIGTERM);
  return {"cancelled"};
}

messages::CommandResult Coordinator::command_after_end(Peer peer, CampaignRecord& record,
                                                       const messages::Command& command) {
  if (command.action != Action::resume && command.action != Action::retry)
    throw base::Error("campaign {} is not running: it has ended as {}", record.id, name_of(record.state));
  if (settings_.program.empty() || is_shutting_down_)
    throw base::Error("the campaign has ended; run its command again");
  if (record.lacks_keys && command.environment)
    record.invocation.environment = with_kept_variables(*command.environment, record.invocation.environment);
  Invocation invocation = record.invocation;
  if (record.lacks_keys) invocation.environment[kExpectedKeysVariable] = record.keys;
  if (!record.until.empty() && parse_until(record.until, 0) > base::now_ms())
    invocation.arguments.push_back("--until=" + record.until);
  if (command.action == Action::resume && record.state != CampaignState::cancelled)
    invocation.arguments.emplace_back("--restarted");
  if (command.action == Action::retry) invocation.arguments.emplace_back("--retry-failed");
  if (!command.operators.empty()) invocation.arguments.push_back("--retry-only=" + command.operators);
  record.is_paused = false;
  launch(record, invocation);
  active_.at(record.id).followers.insert(peer);
  return {"started again", true};
}

void Coordinator::change_device(const messages::ChangeDevice& change) {
  const auto& [backend, device, drains] = change;
  if (drains) {
    allocator_.drain(backend, device);
    registry_.drained.emplace(backend, device);
  } else {
    allocator_.add(backend, device);
    registry_.drained.erase({backend, device});
    for (auto& [id, record] : registry_.campaigns) {
      if (record.is_live() && record.progress && record.progress->run.origin.backend == backend)
        record.added_devices.insert(device);
    }
    std::vector<int>& defaults = settings_.devices;
    if (backend == settings_.backend && !defaults.empty() && std::ranges::count(defaults, device) == 0)
      defaults.push_back(device);
  }
  base::log(base::LogLevel::info, {.device = device}, drains ? "opsmith devices drain" : "opsmith devices add");
  save();
  allocator_.review(Clock::now());
}

}  // namespace opsmith::daemon
