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
      Json status = client->ask({{"do", "status"}}, std::chrono::seconds(is_daemon ? 30 : 3));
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
    for (const Json& campaign : member.status.at("campaigns")) all.push_back({member.client.get(), campaign});
  }
  return all;
}

std::vector<RunningCoordinators::Listed> RunningCoordinators::in_folder(const fs::path& output) const {
  std::vector<Listed> found = campaigns();
  std::erase_if(found, [&](const Listed& each) { return each.campaign.at("output") != output.native(); });
  std::ranges::reverse(found);
  std::ranges::stable_partition(found, &Listed::is_live);
  return found;
}

std::vector<RunningCoordinators::Listed> RunningCoordinators::named(const std::string& name,
                                                                    const fs::path& output) const {
  for (const Listed& each : campaigns()) {
    if (each.campaign.at("id").dump() == name) return {each};
  }
  return in_folder(output);
}

}  // namespace opsmith::daemon
