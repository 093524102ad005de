#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <string>

namespace opsmith::base {

/// Milliseconds since 1970.
inline int64_t now_ms() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(since_epoch).count();
}

inline std::string local_time(int64_t ms, const char* format = "%Y-%m-%d %H:%M:%S") {
  const std::time_t seconds = ms / 1000;
  std::tm parts = {};
  ::localtime_r(&seconds, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

}  // namespace opsmith::base
