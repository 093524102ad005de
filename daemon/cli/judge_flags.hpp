#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "daemon/cli/flags.hpp"
#include "sandbox/judge/backend.hpp"

namespace opsmith::daemon {

/// The flags that every command which judges has.
struct JudgeFlags {
  std::string backend;         ///< Never "auto".
  std::string backend_notice;  ///< Says which it is, and why.
  std::string python;
  std::chrono::seconds run_time_limit;

  static void declare(Flags& flags);
  static JudgeFlags read(const Flags& flags);

  /// These probe the machine, and throw with what it lacks. `secrets` are hidden from every jail.
  sandbox::Workshop open_workshop(std::vector<fs::path> secrets) const;
  std::unique_ptr<sandbox::Backend> open_backend(const sandbox::Workshop& workshop) const;
};

}  // namespace opsmith::daemon
