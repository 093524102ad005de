#include "daemon/cli/console.hpp"

#include <sys/ioctl.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace opsmith::daemon {
namespace {

using LineKind = messages::OutputLine::Kind;

std::atomic<CoordinatorClient*> daemon_for_output = nullptr;

std::vector<std::string> progress_lines(const ServiceStatus& status, int id) {
  constexpr int kBarWidth = 20;
  const auto campaign = std::ranges::find(status.campaigns, id, &CampaignListing::id);
  if (campaign == status.campaigns.end() || !campaign->progress) return {};
  const CampaignProgress& progress = *campaign->progress;
  const Totals& totals = progress.totals;
  const int done = totals.total - totals.running - totals.pending;
  const auto filled = static_cast<size_t>(done * kBarWidth / std::max(totals.total, 1));
  const auto busy =
      std::ranges::count_if(status.devices, [](const DeviceStatus& each) { return each.holder.has_value(); });

  std::vector<std::string> lines{fmt::format("[{:.<{}}] {}/{} done, {} passed, {} running; {}/{} NPUs busy",
                                             std::string(filled, '#'), kBarWidth, done, totals.total, totals.passed,
                                             totals.running, busy, status.devices.size())};
  if (totals.spend.turns > 0) lines.front() += "; " + describe(totals.spend);
  if (!progress.run.pause.empty()) lines.push_back("  paused: " + base::headline(progress.run.pause));
  winsize size = {};
  ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  for (const RunningOperator& op : progress.running) {
    if (lines.size() < (size.ws_row > 0 ? size.ws_row : 24U) / 2) lines.push_back(running_line(op));
  }
  return lines;
}

void print_problem(LineKind kind, std::string_view label, std::string_view message) {
  Console().print(
      fmt::format("{}{}{}", kErrorPrefix, label, base::headline(base::replace_all(message, "\n", " "), 2000)), kind);
}

}  // namespace

void print_error(std::string_view message) {
  print_problem(LineKind::error, "", message);
}

void print_warning(std::string_view message) {
  print_problem(LineKind::warning, "warning: ", message);
}

void send_output_to(CoordinatorClient* daemon) {
  daemon_for_output = daemon;
}

void Console::print(const std::string& line, LineKind kind) {
  const std::string safe = base::replace_all(base::printable(line), "\n", " ");
  if (CoordinatorClient* daemon = daemon_for_output) return daemon->send(messages::OutputLine{kind, safe});
  const std::scoped_lock lock(mutex_);
  draw(safe + '\n', kind == LineKind::text ? stdout : stderr);
}

void Console::event(const std::string& line) {
  print(fmt::format("[{}] {}", base::local_time(base::now_ms(), "%H:%M:%S"), line));
}

void Console::start_progress(CoordinatorClient& coordinator, int campaign) {
  if (::isatty(STDOUT_FILENO) == 0 || base::environment_variable("TERM") == "dumb") return;
  ticker_ = std::jthread([this, &coordinator, campaign](const std::stop_token& stop) {
    try {
      while (base::sleep_for(std::chrono::milliseconds(500), stop)) {
        std::vector<std::string> lines = progress_lines(coordinator.ask(messages::GetStatus()), campaign);
        const std::scoped_lock lock(mutex_);
        progress_ = std::move(lines);
        draw("");
      }
    } catch (const base::Error&) {
      return;  // The daemon has gone, as its follower will say.
    }
  });
}

void Console::stop_progress() {
  ticker_ = {};
  const std::scoped_lock lock(mutex_);
  progress_.clear();
  draw("");
}

// A failure is ignored: the campaign outlives its terminal.
void Console::draw(const std::string& above, std::FILE* stream) {
  std::string text = lines_drawn_ > 0 ? fmt::format("\r\x1b[{}A\x1b[J", lines_drawn_) : "";
  if (stream != stdout) {
    std::fputs(std::exchange(text, "").c_str(), stdout);
    std::fflush(stdout);
    std::fputs(above.c_str(), stream);
  } else {
    text += above;
  }
  // Wrapping is off while they are drawn, so that each takes exactly one row.
  if (!progress_.empty()) text += "\x1b[?7l" + base::join(progress_, "\n") + "\x1b[?7h\n";
  lines_drawn_ = progress_.size();
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

std::string running_line(const RunningOperator& op) {
  return fmt::format("  {:24} {:>7}  {}", base::headline(op.name),
                     base::clock_time((base::now_ms() - op.since_ms) / 1000), base::headline(op.activity));
}

}  // namespace opsmith::daemon
