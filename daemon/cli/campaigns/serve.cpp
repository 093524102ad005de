#include <fmt/ranges.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/api/status_server.hpp"
#include "daemon/cli/campaigns/cluster_flags.hpp"
#include "daemon/cli/campaigns/notify_flags.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/console.hpp"
#include "daemon/cli/judging/judge_flags.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/reports/results_file.hpp"
#include "daemon/service/control_socket.hpp"
#include "daemon/service/coordinator.hpp"
#include "daemon/service/daemon_process.hpp"

namespace opsmith::daemon {
namespace {

fs::path daemon_lock() {
  return control_folder() / "daemon.lock";
}

base::Error already_running() {
  return base::Error("a daemon is running already; see opsmith status, or end it with opsmith serve --stop");
}

int stop_daemon() {
  const std::unique_ptr<CoordinatorClient> daemon = CoordinatorClient::connect(daemon_socket());
  if (daemon) {
    daemon->ask({{"do", "stop"}});
    base::FileLock::acquire(daemon_lock(), {});
  }
  fmt::print("{}\n",
             daemon ? "The daemon has stopped. Its next start resumes what was running." : "No daemon is running.");
  return kExitDone;
}

int detach_daemon(Arguments arguments) {
  if (CoordinatorClient::connect(daemon_socket())) throw already_running();
  const Json status = start_daemon({arguments.begin(), arguments.end()})->ask({{"do", "status"}});
  Console().print(
      fmt::format("The daemon runs as process {}. Its log is {}", status.at("pid").get<int>(), daemon_log().native()));
  if (!status.at("page").is_null()) Console().print("Status page: " + base::text_member(status, "page"));
  return kExitDone;
}

Coordinator::Settings read_coordinator_settings(const Flags& flags) {
  const JudgeFlags machine{.backend = JudgeFlags::read_backend(flags, read_cluster_flags(flags).has_value())};
  return {.slots = flags.number("--jobs", DeviceAllocator::kMostSlots, 1, DeviceAllocator::kMostSlots),
          .notify_target = read_notify_flags(flags),
          .log =
              [file = daemon_log()](const std::string& text) {
                const std::string line =
                    fmt::format("[{}] {}", base::local_time(base::now_ms()), base::headline(text, 2000));
                base::append_rotating(file, line);
                Console().print(line);
              },
          .program = sandbox::Installation::locate().program,
          .registry_file = control_folder() / "campaigns.json",
          .log_folder = log_folder(),
          .backend = machine.backend,
          .devices = flags.has("--npu-list") ? machine.read_devices(flags, "--npu-list") : std::vector<int>(),
          .cluster_flags = cluster_arguments(flags),
          .checks = flags.has("--checks") ? flags.choice("--checks", {"thorough", "benchmark"}) : "",
          .is_on_demand = flags.has("--on-demand")};
}

int browse_folders(const Flags& flags) {
  for (const char* flag :
       {"--detach", "--npu-list", "--cluster", "--checks", "--jobs", "--notify-command", "--notify-url"}) {
    if (flags.has(flag)) throw base::Error("--output only shows a folder, and starts no daemon; drop {}", flag);
  }
  Catalog::Sources sources;
  for (const std::string& name : flags.texts("--output")) {
    sources.folders.push_back(typed_path(name, "--output"));
    if (fs::is_regular_file(sources.folders.back())) throw base::Error("--output {} is a file; give the folder", name);
    read_results(sources.folders.back());
  }
  EventLoop loop;
  loop.on_interrupt([&](int /*signal*/) { loop.stop(); });
  const StatusServer page(sources, HttpAccess::parse(flags.text("--http", "0")));
  Console().print("Status page: " + page.url());
  loop.run();
  return kExitDone;
}

int run_daemon(const Coordinator::Settings& settings, const std::optional<HttpAccess>& http, bool is_detached) {
  std::optional<base::FileLock> alone = base::FileLock::try_acquire(daemon_lock());
  if (!alone) throw already_running();
  raise_descriptor_limit();
  EventLoop loop;
  Coordinator coordinator(loop, settings);
  loop.on_interrupt([&](int /*signal*/) { coordinator.shut_down(); });
  std::optional<CoordinatorClient> link;
  std::optional<StatusServer> page;
  if (http) {
    link.emplace(coordinator.connect());
    coordinator.set_page(
        page.emplace(Catalog::Sources{[&](const Json& request) { return link->ask(request); }}, *http).url());
  }
  coordinator.listen(daemon_socket());
  settings.log(fmt::format("the daemon listens on {} (backend: {})", daemon_socket().native(), settings.backend));
  if (page) Console().print("Status page: " + page->url());
  coordinator.restore();
  if (is_detached) report_readiness();
  loop.run();
  if (link) link->hang_up();
  page.reset();
  settings.log("the daemon has stopped");
  alone.reset();  // The next one need not wait for a slow webhook.
  return kExitDone;
}

}  // namespace

int serve_command(Arguments arguments) {
  Flags flags("serve", "Runs campaigns over one table of cards, and resumes those that it was running before.");
  flags.toggle("--detach", "Go into the background");
  flags.toggle("--stop", "Interrupt the daemon's campaigns, and end it");
  flags.value("--npu-list", "LIST", "Devices for campaigns that name none");
  flags.value("--backend", "NAME", "Of those devices: auto, cann or emulator");
  flags.value("--checks", "NAME", "For campaigns that name none: thorough or benchmark (thorough)");
  declare_cluster_flags(flags);
  flags.value("--jobs", "N", "Agents at once, over all campaigns (as memory allows)");
  flags.value("--http", "[ADDRESS:]PORT", "Serve the status page, on 127.0.0.1 unless you say; 0 for any port");
  flags.repeatable("--output", "DIR", "Run no daemon, and only show this campaign's folder");
  declare_notify_flags(flags);
  flags.toggle("--detached", "");
  flags.toggle("--on-demand", "");
  if (!flags.parse(arguments)) return kExitDone;
  if (flags.has("--stop")) return stop_daemon();
  if (flags.has("--output")) return browse_folders(flags);
  const auto http = flags.has("--http") ? std::optional(HttpAccess::parse(flags.text("--http"))) : std::nullopt;
  const Coordinator::Settings settings = read_coordinator_settings(flags);
  const bool is_detached = flags.has("--detached");
  return flags.has("--detach") && !is_detached ? detach_daemon(arguments) : run_daemon(settings, http, is_detached);
}

}  // namespace opsmith::daemon
