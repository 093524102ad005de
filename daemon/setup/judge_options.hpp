#pragma once

#include <functional>
#include <string>

#include "sandbox/judge/judge.hpp"

namespace opsmith::daemon {

/// What every command which judges is asked for.
struct JudgeOptions {
  std::string backend;  ///< Never "auto".
  bool fell_to_the_emulator = false;
  std::string sandbox;
  std::string python;
  std::string soc;  ///< Empty to ask the card.
  sandbox::JudgeSettings settings;
  /// Tells the user about a wait that they would otherwise wonder at.
  std::function<void(const std::string&)> on_wait = [](const std::string&) {};
  bool keeps_full_sizes = false;
};

}  // namespace opsmith::daemon
