#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <ctime>
#include <mutex>
#include <stop_token>
#include <string>

namespace opsmith::base {

/// Milliseconds since 1970.
inline int64_t now_ms() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(since_epoch).count();
}

/// Returns false, at once, if asked to stop.
inline bool sleep_for(std::chrono::milliseconds duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  return !stop.stop_requested();
}

/// `split` is `localtime_r` or `gmtime_r`, and `format` is `strftime`'s.
inline std::string time_text(int64_t ms, const char* format, std::tm* (*split)(const std::time_t*, std::tm*)) {
  const std::time_t seconds = ms / 1000;
  std::tm parts = {};
  split(&seconds, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

inline std::string local_time(int64_t ms, const char* format = "%Y-%m-%d %H:%M:%S") {
  return time_text(ms, format, ::localtime_r);
}

inline std::string utc_time(int64_t ms, const char* format = "%Y-%m-%dT%H:%M:%SZ") {
  return time_text(ms, format, ::gmtime_r);
}

}  // namespace opsmith::base
