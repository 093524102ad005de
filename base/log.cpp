#include "base/log.hpp"

#include <spdlog/sinks/rotating_file_sink.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"

namespace opsmith::base {
namespace {

constexpr size_t kMostLogTextBytes = 4000;
constexpr size_t kRotatedLogsKept = 3;
constexpr std::array<std::string_view, 4> kLogLevelNames{"debug", "info", "warn", "error"};

struct ProcessLog {
  std::atomic<int> least_level = kLogLevelNames.size();
  std::mutex mutex;  ///< For the rest.
  fs::path file;
  std::string campaign;
  std::set<std::string> secrets;
};

/// Never destroyed, since detached threads may log while the process exits.
ProcessLog& process_log() {
  static auto* const state = new ProcessLog;
  return *state;
}

thread_local LogContext thread_context;

/// The file is opened for each line, because several runs may share it, and any of them may rotate it.
void write_rotating(const fs::path& file, size_t limit, const std::string& pattern, std::string_view line) {
  spdlog::sinks::rotating_file_sink_st sink(file.native(), limit, kRotatedLogsKept);
  sink.set_pattern(pattern);
  sink.log({"", spdlog::level::info, line});
}

std::string or_dash(bool is_set, const std::string& text) {
  return is_set ? text : "-";
}

}  // namespace

LogScope::LogScope(LogContext context) : outer_(std::exchange(thread_context, std::move(context))) {}

LogScope::LogScope(int device) : outer_(thread_context) {
  thread_context.device = device;
}

LogScope::~LogScope() {
  thread_context = std::move(outer_);
}

LogContext LogScope::current() {
  return thread_context;
}

LogLevel log_level_from_environment() {
  const std::string typed = environment_variable("OPSMITH_LOG");
  const std::string name = lower_case(std::string(trim(typed)));
  if (name.empty()) return LogLevel::info;
  const auto* const found = std::ranges::find(kLogLevelNames, name == "warning" ? "warn" : name);
  if (found == kLogLevelNames.end())
    throw Error("OPSMITH_LOG is '{}', but must be debug, info, warn or error", headline(typed));
  return static_cast<LogLevel>(found - kLogLevelNames.begin());
}

void open_log(const fs::path& file, LogLevel level, const std::string& campaign) {
  ProcessLog& state = process_log();
  const std::scoped_lock lock(state.mutex);
  state.file = file;
  state.campaign = campaign;
  state.least_level = static_cast<int>(level);
}

void hide_from_log(const std::string& secret) {
  if (secret.size() < kShortestSecret) return;
  ProcessLog& state = process_log();
  const std::scoped_lock lock(state.mutex);
  state.secrets.insert(secret);
}

bool is_logged(LogLevel level) {
  return static_cast<int>(level) >= process_log().least_level;
}

void log(LogLevel level, const LogContext& context, std::string_view text) noexcept try {
  if (!is_logged(level)) return;
  ProcessLog& state = process_log();
  const std::scoped_lock lock(state.mutex);
  // Keys go before the text is cut, which could leave half of one.
  std::string safe(trim(text));
  for (const std::string& secret : state.secrets) safe = replace_all(safe, secret, kRedacted);
  TextRewriter redacted(std::move(safe));
  redact_secrets(redacted);
  safe = clip(std::move(redacted).finish(), kMostLogTextBytes);
  const std::string& campaign = context.campaign.empty() ? state.campaign : context.campaign;
  const std::string line =
      fmt::format("{:5} campaign={} operator={} attempt={} card={} {}", kLogLevelNames.at(static_cast<size_t>(level)),
                  or_dash(!campaign.empty(), campaign), or_dash(!context.op.empty(), context.op),
                  or_dash(context.attempt > 0, std::to_string(context.attempt)),
                  or_dash(context.device >= 0, std::to_string(context.device)), safe);
  write_rotating(state.file, 8 * kMiB, "%Y-%m-%d %H:%M:%S.%e %v", replace_all(printable(line), "\n", " | "));
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): no work is worth less than its log.
}

void append_rotating(const fs::path& file, std::string_view line, size_t limit) noexcept try {
  if (file.empty()) return;
  const std::scoped_lock lock(process_log().mutex);
  write_rotating(file, limit, "%v", line);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): likewise.
}

}  // namespace opsmith::base
