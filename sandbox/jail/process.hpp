#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"

namespace opsmith::sandbox {

using Environment = std::map<std::string, std::string>;

Environment current_environment();

struct Command {
  std::vector<std::string> arguments;  ///< The first is the program's path.
  Environment environment;             ///< All of it: nothing is inherited.
  fs::path directory = "/";
  int descriptor = -1;          ///< One of ours that it gets too, under the same number.
  int signal_at_our_death = 0;  ///< It gets this, unless 0, even if we are killed.
};

struct Supervision {
  std::optional<std::chrono::milliseconds> time_limit;
  std::stop_token stop;
  /// Sees all output as it comes.
  std::function<void(std::string_view)> on_output;
  /// Gets the id of the process from which all the others descend.
  std::function<void(int pid)> on_start;
  /// Called at least ten times a second, with the same id.
  std::function<void(int pid)> on_tick;
};

struct Outcome {
  enum class End {
    exited,
    signalled,
    timed_out,
    stopped,
    out_of_memory,
    too_many_processes,
    out_of_disk,
    evicted,  ///< The machine ended it, or opsmith did for the other jails' sake. That is not its fault.
  };

  End end = End::exited;
  int code = 0;        ///< The exit status, the signal, or the disk limit in MiB.
  std::string output;  ///< Standard output and error together; only the start and end of a long one.
  /// On another machine: for how long we could not reach it meanwhile.
  std::chrono::milliseconds held_up{};

  bool succeeded() const { return end == End::exited && code == 0; }
  /// By the machine, or by SIGKILL or SIGTERM from anyone.
  bool was_killed() const;
  /// For example "was killed by SIGSEGV (Segmentation fault)".
  std::string describe_end() const;
};

/// Runs a command, unjailed, in a session of its own, and waits for it.
///
/// With a `control_socket` (one end of a socket pair, which becomes the command's input), time limit and stop first
/// shut down `our_end` and give the command time to clean up. Otherwise they kill its process group.
Outcome run_process(const Command& command, const Supervision& supervision, int control_socket = -1, int our_end = -1);

}  // namespace opsmith::sandbox
