#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"

namespace opsmith::daemon {

/// The sockets of this user's coordinators, with their token and the locks of emulated cards. No jail may see it.
/// It is made, private, if need be.
fs::path control_folder();
fs::path daemon_socket();
/// Those of campaigns that run without the daemon. Some may be dead.
std::vector<fs::path> campaign_sockets();
fs::path own_campaign_socket();

/// What a client must say first. A jail under the user's own uid can reach a socket, but cannot read this.
std::string control_token();

/// Replaces a socket that is there.
base::Fd listen_privately(const fs::path& socket);
/// Empty if nobody listens.
base::Fd connect_privately(const fs::path& socket);
bool is_own_user(const base::Fd& connection);

}  // namespace opsmith::daemon
