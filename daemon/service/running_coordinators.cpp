#include "daemon/service/running_coordinators.hpp"

#include <algorithm>
#include <cerrno>

#include "base/error.hpp"
#include "daemon/service/control_socket.hpp"

namespace opsmith::daemon {

RunningCoordinators::RunningCoordinators() {
  std::vector<fs::path> sockets = campaign_sockets();
  sockets.insert(sockets.begin(), daemon_socket());
  for (const fs::path& socket : sockets) {
    const bool is_daemon = socket == sockets.front();
    std::unique_ptr<CoordinatorClient> client = CoordinatorClient::connect(socket);
    if (!client) {
      if (errno == ECONNREFUSED && !is_daemon) ::unlink(socket.c_str());
      continue;
    }
    try {
      ServiceStatus status = client->ask(messages::GetStatus(), std::chrono::seconds(is_daemon ? 30 : 3));
      members_.push_back({std::move(client), std::move(status), is_daemon});
    } catch (const base::Error&) {
      if (!CoordinatorClient::connect(socket)) continue;  // It has just ended.
      if (is_daemon) throw;
      std::fputs("opsmith: warning: one opsmith run does not answer, and is left out; is it suspended?\n", stderr);
    }
  }
}

std::vector<RunningCoordinators::Listed> RunningCoordinators::campaigns() const {
  std::vector<Listed> all;
  for (const Member& member : members_) {
    for (const CampaignListing& campaign : member.status.campaigns) all.push_back({campaign, member.client.get()});
  }
  return all;
}

std::vector<RunningCoordinators::Listed> RunningCoordinators::named(const std::string& name,
                                                                    const fs::path& output) const {
  std::vector<Listed> found = campaigns();
  for (const Listed& each : found) {
    if (std::to_string(each.id) == name) return {each};
  }
  std::erase_if(found, [&](const Listed& each) { return each.output != output; });
  std::ranges::reverse(found);
  std::ranges::stable_partition(found, &Listed::is_live);
  return found;
}

void RunningCoordinators::change_devices(const std::string& backend, const std::vector<int>& devices,
                                         bool drains) const {
  std::vector<std::pair<CoordinatorClient*, int>> changes;
  for (const int device : devices) {
    bool is_in_use = false;
    const size_t before = changes.size();
    for (const Member& member : members_) {
      const auto has = [&](bool any_id) {
        return std::ranges::any_of(member.status.devices, [&](const DeviceStatus& each) {
          return each.backend == backend && (any_id || each.id == device);
        });
      };
      if (!member.is_daemon && !has(true)) continue;
      is_in_use = true;
      if (!drains || has(false)) changes.emplace_back(member.client.get(), device);
    }
    if (!is_in_use) throw base::Error("no daemon or campaign is running with the backend {}", backend);
    if (changes.size() == before)
      throw base::Error("NPU {} is not in the table, so none was drained; see opsmith devices", device);
  }
  for (const auto& [client, device] : changes) {
    try {
      client->ask(messages::ChangeDevice{backend, device, drains});
    } catch (const base::Error&) {
      if (members_.size() == 1) throw;  // Otherwise it is one of several campaigns, and has just ended.
    }
  }
}

}  // namespace opsmith::daemon
