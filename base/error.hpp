#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace opsmith::base {

/// A failure whose message is fit to show to a user.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Unwinds work that was asked to stop. It is nobody's failure.
class Stopped : public std::runtime_error {
 public:
  Stopped() : std::runtime_error("stopped") {}
};

inline std::string describe_errno(int number = errno) {
  return std::generic_category().message(number);
}

/// Throws "cannot <action> <object>: <errno's text>".
[[noreturn]] inline void throw_errno(std::string_view action, std::string_view object) {
  throw Error("cannot {} {}: {}", action, object, describe_errno());
}

}  // namespace opsmith::base
