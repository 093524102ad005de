#include "daemon/service/coordinator_link.hpp"

#include <fcntl.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/service/control_socket.hpp"

namespace opsmith::daemon {

std::unique_ptr<CoordinatorClient> inherited_coordinator_link() {
  const std::string number = base::environment_variable(kCoordinatorVariable);
  if (number.empty()) return nullptr;
  ::unsetenv(kCoordinatorVariable);
  const auto descriptor = static_cast<int>(std::strtol(number.c_str(), nullptr, 10));
  if (descriptor <= STDERR_FILENO || ::fcntl(descriptor, F_SETFD, FD_CLOEXEC) != 0)
    throw base::Error("{} is for the daemon to set; unset it", kCoordinatorVariable);
  // All that matters is on disk, and each jail's keeper ends its tree when we are gone.
  return std::make_unique<CoordinatorClient>(base::Fd(descriptor), [] { ::_exit(kExitUndecided); });
}

EmbeddedCoordinator::EmbeddedCoordinator(bool listens, std::function<void(const std::string&)> warn)
    : coordinator_(loop_, {.warn = std::move(warn)}) {
  if (listens) coordinator_.listen(own_campaign_socket());
  link_.emplace(coordinator_.connect());
  running_ = std::jthread([this] { loop_.run(); });
}

EmbeddedCoordinator::~EmbeddedCoordinator() {
  loop_.stop();
}

}  // namespace opsmith::daemon
