#pragma once

#include <string>

#include "daemon/cli/flags.hpp"
#include "sandbox/judge/judge.hpp"

namespace opsmith::daemon {

inline constexpr int kHighestDeviceId = 1023;

/// The flags that every command which judges has.
struct JudgeFlags {
  std::string backend;         ///< Never "auto".
  std::string backend_notice;  ///< Says which it is, and why.
  std::string sandbox;
  std::string python;
  std::string soc;  ///< Empty to ask the card.
  bool precheck = false;
  sandbox::JudgeSettings settings;

  static void declare(Flags& flags);
  static JudgeFlags read(const Flags& flags);
  static std::string read_backend(const Flags& flags);

  /// Reads `flag` as a list of devices. On real cards, throws if one of them is absent.
  std::vector<int> read_devices(const Flags& flags, const std::string& flag) const;
};

}  // namespace opsmith::daemon
