#pragma once

#include <exception>
#include <string>

namespace opsmith::daemon {

/// For a step whose failure must stop no other: the message of what it throws, or nothing.
template <typename Step>
std::string failure_of(const Step& step) {
  try {
    step();
    return "";
  } catch (const std::exception& failure) {
    return failure.what();
  }
}

}  // namespace opsmith::daemon
