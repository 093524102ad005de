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
  bool fell_to_the_emulator = false;
  std::string sandbox;
  std::string python;
  std::string soc;  ///< Empty to ask the card.
  sandbox::JudgeSettings settings;

  /// `checks` is the command's default.
  static void declare(Flags& flags, sandbox::Checks checks);
  /// With a cluster the cards are elsewhere, and the toolkit is enough for `cann`.
  static JudgeFlags read(const Flags& flags, sandbox::Checks checks, bool has_cluster = false);
  static std::string read_backend(const Flags& flags, bool has_cluster = false);

  /// Reads `flag` as a list of devices. On real cards, throws if one of them is absent.
  std::vector<int> read_devices(const Flags& flags, const std::string& flag) const;
};

}  // namespace opsmith::daemon
