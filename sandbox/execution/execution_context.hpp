#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <thread>

#include "base/log.hpp"
#include "sandbox/execution/build_pool.hpp"
#include "sandbox/execution/python.hpp"
#include "sandbox/installation.hpp"
#include "sandbox/jail/jail.hpp"

namespace opsmith::sandbox {

/// Keeps what the command had printed.
struct StoppedRun : base::Stopped {
  explicit StoppedRun(Outcome ending) : outcome(std::move(ending)) {}

  Outcome outcome;
};

/// What every build and run on this machine shares.
struct ExecutionContext {
  Installation installation;
  fs::path cache;
  Python python;
  std::unique_ptr<Jail> jail;
  /// Gets the lines of `report_wait`.
  std::function<void(const std::string&)> on_wait = [](const std::string&) {};
  std::unique_ptr<BuildPool> cores = std::make_unique<BuildPool>(cache / "build-pool");
  /// Whether references get smaller sizes. Never beside cards, where the emulator must not fail what is right on one.
  bool shrinks_sizes = false;

  /// Logs, and tells the user about, a wait that they would otherwise wonder at.
  void report_wait(const std::string& line) const {
    base::log(base::LogLevel::info, "{}", line);
    on_wait(line);
  }

  /// Takes the lock by which opsmith's processes share a card.
  base::FileLock lock_device(const fs::path& lock, int device, const std::stop_token& stop) const {
    return base::FileLock::acquire_in_turn(
        lock, stop, [&] { report_wait(fmt::format("waiting for NPU {}, which another opsmith is using", device)); });
  }

  /// Runs a command in a jail that has Python, once a core is free. One that is killed runs again.
  Outcome run_on_a_core(const Command& command, const Access& access, std::chrono::seconds time_limit,
                        const std::stop_token& stop) const {
    const auto core = cores->take(stop);
    constexpr int kMostKills = 3;
    for (int kills = 1;; ++kills) {
      Outcome outcome = run(command, access, time_limit, stop);
      if (!outcome.was_killed() || kills == kMostKills) return outcome;
    }
  }

  /// Throws Stopped, where the jail would return such an outcome.
  Outcome run(Command command, Access access, std::chrono::seconds time_limit, const std::stop_token& stop) const {
    access.readable.insert(access.readable.end(), python.folders().begin(), python.folders().end());
    command.environment.merge(access.logging);
    Outcome outcome = jail->run(command, access, {.time_limit = time_limit, .stop = stop});
    if (outcome.end == Outcome::End::stopped) throw StoppedRun(std::move(outcome));
    return outcome;
  }
};

}  // namespace opsmith::sandbox
