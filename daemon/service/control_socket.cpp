#include "daemon/service/control_socket.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"

namespace opsmith::daemon {
namespace {

constexpr std::string_view kCampaignSocketPrefix = "campaign-";

fs::path control_folder_path() {
  return base::opsmith_home() / "control";
}

/// An address holds 107 bytes, so it leads through the open folder.
template <typename Call>
int at_address(const fs::path& socket, Call call) {
  const base::Fd folder(::open(socket.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder) return -1;
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to_n(address.sun_path, sizeof(address.sun_path) - 1, "/proc/self/fd/{}/{}", folder.get(),
                   socket.filename().native());
  return call(reinterpret_cast<const sockaddr*>(&address), sizeof(address));
}

}  // namespace

fs::path control_folder() {
  const fs::path folder = control_folder_path();
  std::error_code reported_by_mkdir;
  fs::create_directories(folder.parent_path(), reported_by_mkdir);
  struct stat status = {};
  if ((::mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) || ::stat(folder.c_str(), &status) != 0) {
    throw base::Error("cannot make {}: {}; set OPSMITH_HOME to a folder of your own", folder.native(),
                      base::describe_errno());
  }
  if (status.st_uid != ::geteuid())
    throw base::Error("{} is another user's; set OPSMITH_HOME to a folder of your own", folder.native());
  fs::permissions(folder, fs::perms::owner_all);
  return fs::canonical(folder);
}

fs::path daemon_socket() {
  return control_folder_path() / "daemon.sock";
}

std::vector<fs::path> campaign_sockets() {
  std::vector<fs::path> sockets;
  std::error_code none_yet;
  for (const fs::directory_entry& entry : fs::directory_iterator(control_folder_path(), none_yet)) {
    if (entry.path().filename().native().starts_with(kCampaignSocketPrefix)) sockets.push_back(entry.path());
  }
  return sockets;
}

fs::path own_campaign_socket() {
  return control_folder() / fmt::format("{}{}.sock", kCampaignSocketPrefix, base::random_hex(8));
}

std::string control_token() {
  const fs::path file = control_folder() / "token";
  const auto alone = base::FileLock::acquire(file.native() + ".lock", {});
  if (!fs::exists(file)) base::write_atomically(file, base::random_hex(24));
  return base::read_file(file);
}

base::Fd listen_privately(const fs::path& socket) {
  base::Fd listening(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  // Under another name until it listens, or a client would take it for dead and remove it.
  const fs::path partial = socket.parent_path() / (".partial-" + base::random_hex(8));
  const auto bind = [&](const sockaddr* address, socklen_t size) { return ::bind(listening.get(), address, size); };
  if (at_address(partial, bind) != 0 || ::chmod(partial.c_str(), 0600) != 0 ||
      ::listen(listening.get(), SOMAXCONN) != 0 || ::rename(partial.c_str(), socket.c_str()) != 0) {
    base::throw_errno("listen on", socket.native());
  }
  return listening;
}

base::Fd connect_privately(const fs::path& socket) {
  base::Fd connection(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const auto connect = [&](const sockaddr* address, socklen_t size) {
    return ::connect(connection.get(), address, size);
  };
  // A client sends its keys, so it too must know who listens.
  return at_address(socket, connect) == 0 && is_own_user(connection) ? std::move(connection) : base::Fd();
}

bool is_own_user(const base::Fd& connection) {
  ucred peer = {};
  socklen_t size = sizeof(peer);
  return ::getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == ::geteuid();
}

}  // namespace opsmith::daemon
