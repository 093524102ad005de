#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/files.hpp"

// The process's log, through spdlog. Until `open_log` it is dropped. No call but that one throws.
namespace opsmith::base {

enum class LogLevel { debug, info, warn, error };

/// What a line is about. Whatever is unset is shown as `-`.
struct LogContext {
  std::string campaign;  ///< Unset for the one that `open_log` was given.
  std::string op;
  int64_t attempt = 0;
  int device = -1;
};

/// Gives this thread's lines a context, for as long as it exists. A new thread starts with none.
class LogScope {
 public:
  explicit LogScope(LogContext context);
  /// The thread's context, with this device.
  explicit LogScope(int device);
  LogScope(const LogScope&) = delete;
  LogScope& operator=(const LogScope&) = delete;
  ~LogScope();

  static LogContext current();

 private:
  LogContext outer_;
};

/// The level in OPSMITH_LOG, or info. Throws if that names none.
LogLevel log_level_from_environment();
void open_log(const fs::path& file, LogLevel level, const std::string& campaign = "");
/// Text that has the form of a key is left out in any case.
void hide_from_log(const std::string& secret);

bool is_logged(LogLevel level);
/// The text is cut to a few thousand bytes, and stays on one line.
void log(LogLevel level, const LogContext& context, std::string_view text) noexcept;

template <typename... Values>
void log(LogLevel level, fmt::format_string<Values...> format, Values&&... values) {
  if (is_logged(level)) log(level, LogScope::current(), fmt::format(format, std::forward<Values>(values)...));
}

/// Adds the line as it is to another file, which rotates as the log does: at `limit`, `a.log` becomes `a.1.log`, and
/// three such are kept. A line that cannot be written is left out.
void append_rotating(const fs::path& file, std::string_view line, size_t limit = 8 * kMiB) noexcept;

}  // namespace opsmith::base
