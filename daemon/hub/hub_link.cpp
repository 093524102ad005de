#include "daemon/hub/hub_link.hpp"

#include <fcntl.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/hub/control_socket.hpp"

namespace opsmith::daemon {

std::unique_ptr<HubClient> inherited_hub_link() {
  const std::string number = base::environment_variable(kHubVariable);
  if (number.empty()) return nullptr;
  ::unsetenv(kHubVariable);
  const auto descriptor = static_cast<int>(std::strtol(number.c_str(), nullptr, 10));
  if (descriptor <= STDERR_FILENO || ::fcntl(descriptor, F_SETFD, FD_CLOEXEC) != 0)
    throw base::Error("{} is for the daemon to set; unset it", kHubVariable);
  // All that matters is on disk, and each jail's keeper ends its tree when we are gone.
  return std::make_unique<HubClient>(base::Fd(descriptor), [] { ::_exit(kExitUndecided); });
}

OwnHub::OwnHub(bool listens, std::function<void(const std::string&)> log) : hub_(loop_, {.log = std::move(log)}) {
  if (listens) hub_.listen(own_campaign_socket());
  link_.emplace(hub_.connect());
  running_ = std::jthread([this] { loop_.run(); });
}

OwnHub::~OwnHub() {
  loop_.stop();
}

}  // namespace opsmith::daemon
