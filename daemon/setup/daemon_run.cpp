#include "daemon/setup/daemon_run.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "daemon/api/status_server.hpp"
#include "daemon/service/control_socket.hpp"
#include "daemon/service/daemon_process.hpp"

namespace opsmith::daemon {
namespace {

fs::path daemon_lock() {
  return control_folder() / "daemon.lock";
}

base::Error already_running() {
  return base::Error("a daemon is running already; see opsmith status, or end it with opsmith serve --stop");
}

}  // namespace

void run_daemon(const Coordinator::Settings& settings, const std::optional<HttpAccess>& http,
                const std::optional<RewardOptions>& reward_options,
                const std::function<void(const std::string& page)>& on_ready) {
  std::optional<base::FileLock> alone = base::FileLock::try_acquire(daemon_lock());
  if (!alone) throw already_running();
  base::open_log(daemon_log(), base::log_level_from_environment());
  const auto announce = [&](const std::string& line) {
    base::log(base::LogLevel::info, "{}", line);
    settings.print(line);
  };
  raise_descriptor_limit();
  EventLoop loop;
  Coordinator coordinator(loop, settings);
  loop.on_interrupt([&](int /*signal*/) { coordinator.shut_down(); });
  std::optional<CoordinatorClient> link;
  std::optional<RewardResources> rewards;
  std::optional<StatusServer> page;
  if (reward_options) {
    rewards.emplace(*reward_options, coordinator.connect());
    for (const std::string& warning : rewards->warnings()) announce("warning: " + warning);
    announce(fmt::format("it gives rewards for {} in {}", base::count_of(reward_options->operators.size(), "operator"),
                         reward_options->benchmark.native()));
  }
  if (http) {
    page.emplace(Catalog::Sources{&link.emplace(coordinator.connect())}, *http,
                 rewards ? &rewards->service() : nullptr);
    coordinator.set_page(page->url());
  }
  coordinator.listen(daemon_socket());
  announce(fmt::format("the daemon listens on {} (backend: {})", daemon_socket().native(), settings.backend));
  coordinator.restore();
  on_ready(page ? page->url() : "");
  loop.run();
  if (link) link->hang_up();
  page.reset();
  rewards.reset();
  announce("the daemon has stopped");
  alone.reset();  // The next one need not wait for a slow webhook.
}

void require_no_daemon() {
  if (CoordinatorClient::connect(daemon_socket())) throw already_running();
}

bool stop_daemon() {
  const std::unique_ptr<CoordinatorClient> daemon = CoordinatorClient::connect(daemon_socket());
  if (!daemon) return false;
  daemon->ask(messages::Stop());
  base::FileLock::acquire(daemon_lock(), {});
  return true;
}

}  // namespace opsmith::daemon
