#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <thread>

#include "base/slots.hpp"
#include "sandbox/installation.hpp"
#include "sandbox/jail/jail.hpp"
#include "sandbox/judge/python.hpp"

namespace opsmith::sandbox {

/// Keeps what the command had printed.
struct StoppedRun : base::Stopped {
  explicit StoppedRun(Outcome ending) : outcome(std::move(ending)) {}

  Outcome outcome;
};

/// What every build and run on this machine shares.
struct Workshop {
  Installation installation;
  fs::path cache;
  Python python;
  std::unique_ptr<Jail> jail;
  /// Tells the user about a wait that they would otherwise wonder at.
  std::function<void(const std::string&)> announce = [](const std::string&) {};
  /// Builds and references take one each, so that a hundred agents cannot start a hundred compilers.
  std::unique_ptr<base::Slots> cores = std::make_unique<base::Slots>(std::max(std::thread::hardware_concurrency(), 1U));

  /// Runs a command in a jail that has Python, once a core is free.
  Outcome run_on_a_core(const Command& command, Access access, std::chrono::seconds time_limit,
                        const std::stop_token& stop) const {
    const auto core = cores->take(stop);
    return run(command, std::move(access), time_limit, stop);
  }

  /// Throws Stopped, where the jail would return such an outcome.
  Outcome run(const Command& command, Access access, std::chrono::seconds time_limit,
              const std::stop_token& stop) const {
    access.readable.insert(access.readable.end(), python.folders().begin(), python.folders().end());
    Outcome outcome = jail->run(command, access, {.time_limit = time_limit, .stop = stop});
    if (outcome.end == Outcome::End::stopped) throw StoppedRun(std::move(outcome));
    return outcome;
  }
};

}  // namespace opsmith::sandbox
