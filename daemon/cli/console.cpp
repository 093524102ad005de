#include "daemon/cli/console.hpp"

#include <sys/ioctl.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace opsmith::daemon {
namespace {

std::vector<std::string> progress_lines(const Json& status, int id) {
  constexpr int kBarWidth = 20;
  const Json& campaigns = status.at("campaigns");
  const auto campaign = std::ranges::find_if(campaigns, [&](const Json& each) { return each.at("id") == id; });
  if (campaign == campaigns.end() || !campaign->contains("summary")) return {};
  const auto count = [&](const char* key) { return base::integer_member(campaign->at("summary"), key); };
  const int64_t done = count("total") - count("running") - count("pending");
  const auto filled = static_cast<size_t>(done * kBarWidth / std::max<int64_t>(count("total"), 1));
  const Json& devices = status.at("devices");
  const auto busy = std::ranges::count_if(devices, [](const Json& device) { return !device.at("holder").is_null(); });

  std::vector<std::string> lines{fmt::format("[{:.<{}}] {}/{} done, {} passed, {} running; {}/{} NPUs busy",
                                             std::string(filled, '#'), kBarWidth, done, count("total"), count("passed"),
                                             count("running"), busy, devices.size())};
  if (const std::string spent = base::text_member(*campaign, "spent"); !spent.empty()) lines.front() += "; " + spent;
  if (const std::string pause = base::text_member(*campaign, "paused"); !pause.empty())
    lines.push_back("  paused: " + base::headline(pause));
  winsize size = {};
  ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  for (const Json& row : campaign->at("running")) {
    if (lines.size() < (size.ws_row > 0 ? size.ws_row : 24U) / 2) lines.push_back(running_line(row));
  }
  return lines;
}

}  // namespace

void Console::print(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  draw(base::replace_all(base::printable(line), "\n", " ") + '\n');
}

void Console::print_error(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  draw(base::replace_all(base::printable(line), "\n", " ") + '\n', stderr);
}

void Console::event(const std::string& line) {
  print(fmt::format("[{}] {}", base::local_time(base::now_ms(), "%H:%M:%S"), line));
}

void Console::start_progress(std::function<Json()> coordinator_status, int campaign) {
  if (::isatty(STDOUT_FILENO) == 0 || base::environment_variable("TERM") == "dumb") return;
  ticker_ =
      std::jthread([this, coordinator_status = std::move(coordinator_status), campaign](const std::stop_token& stop) {
        try {
          while (base::sleep_for(std::chrono::milliseconds(500), stop)) {
            std::vector<std::string> lines = progress_lines(coordinator_status(), campaign);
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

std::string running_line(const Json& row) {
  return fmt::format("  {:24} {:>7}  {}", base::headline(base::text_member(row, "name")),
                     base::clock_time((base::now_ms() - base::integer_member(row, "since_ms")) / 1000),
                     base::headline(base::text_member(row, "activity")));
}

}  // namespace opsmith::daemon
