#include "daemon/service/daemon_process.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include "base/error.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/service/control_socket.hpp"
#include "sandbox/installation.hpp"

namespace opsmith::daemon {

fs::path log_folder() {
  const fs::path folder = base::opsmith_home() / "logs";
  if (fs::create_directories(folder)) fs::permissions(folder, fs::perms::owner_all);
  return fs::canonical(folder);
}

fs::path daemon_log() {
  return log_folder() / "daemon.log";
}

std::unique_ptr<CoordinatorClient> start_daemon(const std::vector<std::string>& flags) {
  // The shell ends when the daemon has closed its standard error, and leaves it in a session without a terminal.
  sandbox::Command command{{"/bin/sh", "-c", R"sh(printf %s "$("$0" serve --detached "$@" 2>&1 >/dev/null &)")sh",
                            sandbox::Installation::locate().program},
                           sandbox::current_environment(),
                           fs::current_path()};
  command.arguments.insert(command.arguments.end(), flags.begin(), flags.end());
  const std::string error(base::trim(sandbox::run_process(command, {}).output));
  constexpr int kLooks = 20;
  for (int look = 0; look < kLooks; ++look) {
    if (auto daemon = CoordinatorClient::connect(daemon_socket())) return daemon;
    base::sleep_for(std::chrono::milliseconds(50), {});
  }
  throw base::Error("the daemon did not start: {}", base::replace_all(error, "opsmith: ", ""));
}

void report_readiness() {
  const base::Fd nothing(::open("/dev/null", O_WRONLY | O_CLOEXEC));
  ::dup2(nothing.get(), STDERR_FILENO);
}

void raise_descriptor_limit() {
  rlimit limit = {};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65536));
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace opsmith::daemon
