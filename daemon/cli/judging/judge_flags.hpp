#pragma once

#include <string>

#include "daemon/cli/flags.hpp"
#include "daemon/setup/judge_options.hpp"

namespace opsmith::daemon {

inline constexpr int kHighestDeviceId = 1023;

/// The flags that every command which judges has.
struct JudgeFlags : JudgeOptions {
  std::string backend_notice;  ///< Says which it is, and why.

  static constexpr std::chrono::seconds kUsualTimeLimit{600};

  /// `checks` and `time_limit` are the command's defaults.
  static void declare(Flags& flags, sandbox::Checks checks, std::chrono::seconds time_limit = kUsualTimeLimit);
  static JudgeFlags read(const Flags& flags, sandbox::Checks checks, bool has_cluster = false,
                         std::chrono::seconds time_limit = kUsualTimeLimit);
  static std::string read_backend(const Flags& flags, bool has_cluster = false);

  /// Reads `flag` as a list of devices. On real cards, throws if one of them is absent.
  static std::vector<int> read_devices(const Flags& flags, const std::string& backend, const std::string& flag);
};

}  // namespace opsmith::daemon
