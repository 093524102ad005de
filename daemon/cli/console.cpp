#include "daemon/cli/console.hpp"

#include <sys/ioctl.h>

#include "base/text.hpp"
#include "base/time.hpp"

namespace opsmith::daemon {
namespace {

std::vector<std::string> progress_lines(const Board& board, size_t height) {
  constexpr int kBarWidth = 20;
  const Tally tally = board.tally(true);
  const int done = tally.passed + tally.failed;
  const auto filled = static_cast<size_t>(done * kBarWidth / std::max(tally.total, 1));
  size_t busy = 0;
  for (const AllocationTable::Device& device : board.devices) busy += device.lease ? 1 : 0;

  std::vector<std::string> lines{fmt::format("[{:.<{}}] {}/{} done, {} passed, {} running; {}/{} NPUs busy",
                                             std::string(filled, '#'), kBarWidth, done, tally.total, tally.passed,
                                             tally.running, busy, board.devices.size())};
  if (const agents::Spend spend = board.spend(); spend.turns > 0) lines.front() += "; " + describe(spend);
  if (!board.pause.empty()) lines.push_back("  paused: " + base::headline(board.pause));
  for (const OperatorRow& row : board.operators) {
    if (row.running == 0 || lines.size() >= height / 2) continue;
    lines.push_back(
        fmt::format("  {:24} {:>7}  {}", base::headline(row.name), base::clock_time(row.seconds()), row.activity));
  }
  return lines;
}

}  // namespace

void Console::print(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  draw(base::replace_all(base::printable(line), "\n", " ") + '\n');
}

void Console::event(const std::string& line) {
  print(fmt::format("[{}] {}", base::local_time(base::now_ms(), "%H:%M:%S"), line));
}

void Console::start_progress() {
  if (::isatty(STDOUT_FILENO) == 0 || base::environment_variable("TERM") == "dumb") return;
  const std::scoped_lock starting(mutex_);
  live_ = true;
  ticker_ = std::jthread([this](const std::stop_token& stop) {
    while (base::sleep_for(std::chrono::milliseconds(500), stop)) {
      const std::scoped_lock lock(mutex_);
      draw("");
    }
  });
}

void Console::stop_progress() {
  ticker_ = {};
  const std::scoped_lock lock(mutex_);
  live_ = false;
  draw("");
}

void Console::draw(const std::string& above) {
  std::string text = lines_drawn_ > 0 ? fmt::format("\r\x1b[{}A\x1b[J", lines_drawn_) : "";
  text += above;
  lines_drawn_ = 0;
  if (live_) {
    winsize size = {};
    ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    const auto lines = progress_lines(board_.snapshot(), size.ws_row > 0 ? size.ws_row : 24);
    // Wrapping is off while they are drawn, so that each takes exactly one row.
    text += "\x1b[?7l" + base::join(lines, "\n") + "\x1b[?7h\n";
    lines_drawn_ = lines.size();
  }
  // A failure is ignored: the campaign outlives its terminal.
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

}  // namespace opsmith::daemon
