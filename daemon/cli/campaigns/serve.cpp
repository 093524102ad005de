#include <fmt/ranges.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/api/status_server.hpp"
#include "daemon/cli/campaigns/cluster_flags.hpp"
#include "daemon/cli/campaigns/notify_flags.hpp"
#include "daemon/cli/campaigns/reward_flags.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/console.hpp"
#include "daemon/cli/judging/judge_flags.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/service/control_socket.hpp"
#include "daemon/service/daemon_process.hpp"
#include "daemon/setup/daemon_run.hpp"
#include "daemon/store/read_status.hpp"

namespace opsmith::daemon {
namespace {

int detach_daemon(Arguments arguments) {
  require_no_daemon();
  const ServiceStatus status = start_daemon({arguments.begin(), arguments.end()})->ask(messages::GetStatus());
  Console().print(fmt::format("The daemon runs as process {}. Its log is {}", status.pid, daemon_log().native()));
  if (!status.page.empty()) Console().print("Status page: " + status.page);
  return kExitDone;
}

void print_daemon_event(const std::string& text) {
  Console().print(fmt::format("[{}] {}", base::local_time(base::now_ms()), base::headline(text, 2000)));
}

Coordinator::Settings read_coordinator_settings(const Flags& flags) {
  const std::string backend = JudgeFlags::read_backend(flags, read_cluster_flags(flags).has_value());
  return {
      .slots = flags.number("--jobs", DeviceAllocator::kMostSlots, 1, DeviceAllocator::kMostSlots),
      .notify_target = read_notify_flags(flags),
      .print = print_daemon_event,
      .warn = [](const std::string& text) { print_daemon_event("warning: " + text); },
      .program = sandbox::Installation::locate().program,
      .registry_file = control_folder() / "campaigns.json",
      .log_folder = log_folder(),
      .backend = backend,
      .devices = flags.has("--npu-list") ? JudgeFlags::read_devices(flags, backend, "--npu-list") : std::vector<int>(),
      .cluster_flags = cluster_arguments(flags),
      .checks = flags.has("--checks") ? flags.choice("--checks", {"thorough", "benchmark"}) : "",
      .is_on_demand = flags.has("--on-demand")};
}

int browse_folders(const Flags& flags) {
  for (const char* flag : {"--detach", "--npu-list", "--cluster", "--checks", "--jobs", "--notify-command",
                           "--notify-url", "--benchmark-dir"}) {
    if (flags.has(flag)) throw base::Error("--output only shows a folder, and starts no daemon; drop {}", flag);
  }
  Catalog::Sources sources;
  for (const std::string& name : flags.texts("--output")) {
    sources.folders.push_back(typed_path(name, "--output"));
    if (fs::is_regular_file(sources.folders.back())) throw base::Error("--output {} is a file; give the folder", name);
    read_status(sources.folders.back());
  }
  EventLoop loop;
  loop.on_interrupt([&](int /*signal*/) { loop.stop(); });
  const StatusServer page(sources, HttpAccess::parse(flags.text("--http", "0")));
  Console().print("Status page: " + page.url());
  loop.run();
  return kExitDone;
}

}  // namespace

int serve_command(Arguments arguments) {
  Flags flags("serve", "Runs campaigns over one table of cards, and resumes those that it was running before.");
  flags.toggle("--detach", "Go into the background");
  flags.toggle("--stop", "Interrupt the daemon's campaigns, and end it");
  flags.value("--npu-list", "LIST", "Devices for rewards, and for campaigns that name none");
  declare_cluster_flags(flags);
  flags.value("--jobs", "N", "Agents at once, over all campaigns (as memory allows)");
  flags.value("--http", "[ADDRESS:]PORT", "Serve the status page, on 127.0.0.1 unless you say; 0 for any port");
  flags.repeatable("--output", "DIR", "Run no daemon, and only show this campaign's folder");
  declare_notify_flags(flags);
  declare_reward_flags(flags);
  flags.toggle("--detached", "");
  flags.toggle("--on-demand", "");
  if (!flags.parse(arguments)) return kExitDone;
  if (flags.has("--stop")) {
    Console().print(stop_daemon() ? "The daemon has stopped. Its next start resumes what was running."
                                  : "No daemon is running.");
    return kExitDone;
  }
  base::log_level_from_environment();
  if (flags.has("--output")) return browse_folders(flags);
  const auto http = flags.has("--http") ? std::optional(HttpAccess::parse(flags.text("--http"))) : std::nullopt;
  const Coordinator::Settings settings = read_coordinator_settings(flags);
  const std::optional<RewardOptions> rewards = read_reward_flags(flags);
  const bool is_detached = flags.has("--detached");
  if (flags.has("--detach") && !is_detached) return detach_daemon(arguments);
  run_daemon(settings, http, rewards, [&](const std::string& page) {
    if (!page.empty()) Console().print("Status page: " + page);
    if (is_detached) report_readiness();
  });
  return kExitDone;
}

}  // namespace opsmith::daemon
