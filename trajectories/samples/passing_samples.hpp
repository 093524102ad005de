#pragma once

#include "trajectories/recording/recording.hpp"
#include "trajectories/samples/sample.hpp"

namespace opsmith::trajectories {

/// Ends a sample that was cut after a tool's result, since the last message must be the assistant's.
inline constexpr const char* kStandInEnding = "The kernel is in the workspace.";

/// What the daemon knows of the round that stands for a passing attempt.
struct PassingRound {
  std::string sources;       ///< Their digest.
  std::string no_sources;    ///< That of a workspace that has none.
  bool was_changed = false;  ///< They are those of a try, and the agent left others.
  int64_t tried_ms = 0;      ///< When that try was answered. 0 if that was not stored.
  int64_t started_ms = 0;
  bool follows_a_pass = false;
};

/// An attempt's samples, and how many were left out.
struct AttemptSamples {
  std::vector<TrainingSample> samples;
  size_t with_another_kernel = 0;  ///< They end in sources that did not pass, and cannot be cut.
  size_t unfinished = 0;           ///< They end in a tool call, and cannot be cut.
};

/// The samples whose last kernel is the one that passed, cut there if the agent went on. `log` ends with that round.
AttemptSamples passing_samples(ExchangeLog log, const PassingRound& round, bool takes_unfinished = false);

}  // namespace opsmith::trajectories
