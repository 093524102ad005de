#pragma once

#include <unordered_map>
#include <vector>

#include "trajectories/recording/recording.hpp"
#include "trajectories/samples/turn.hpp"

namespace opsmith::trajectories {

/// A log's messages, each read once.
class Turns {
 public:
  explicit Turns(const ExchangeLog& log) : log_(log) {}

  const Turn& of_value(int64_t value);
  /// The last message of that history.
  const Turn& at(int64_t history) { return of_value(log_.histories.at(history).message); }

 private:
  const ExchangeLog& log_;
  std::unordered_map<int64_t, Turn> read_;
};

/// What Claude Code inserts as the model's reply when it resumes.
bool is_filler(const Turn& turn);

/// One request, and what it adds to its conversation.
struct ThreadStep {
  const ExchangeLog::Entry* entry = nullptr;
  /// The history that ends with the previous reply; what follows that is new. 0 if all is.
  int64_t known = 0;
  bool has_reply = true;  ///< False if the conversation went on without it.
};

/// One agent's or sub-agent's conversation. Each compaction, and each fork, starts a segment.
struct Thread {
  std::vector<std::vector<ThreadStep>> segments;
};

/// A request continues the one whose reply it repeats. Retries, abandoned replies and side requests belong to no
/// thread. In the order in which the threads started.
std::vector<Thread> find_threads(const ExchangeLog& log, Turns& turns);

}  // namespace opsmith::trajectories
