#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "base/sqlite.hpp"
#include "trajectories/protocol.hpp"

namespace opsmith::trajectories {

/// Who made a request, as its headers tell.
struct Caller {
  std::string session;
  std::string agent;  ///< Empty for the main thread.
  std::string parent_agent;
  std::string agent_type;
  std::string purpose;  ///< "main", "subagent", "compaction" or "auxiliary".
  bool after_compaction = false;
};

/// One request to a model, and what came of it.
struct Exchange {
  Caller caller;
  Json request;  ///< An Anthropic Messages body.
  Json reply;    ///< Null unless it arrived whole.
  int status = 0;
  std::string error;
  int64_t started_ms = 0;
  int64_t ended_ms = 0;
  Protocol protocol = Protocol::anthropic;  ///< What the endpoint spoke.
  std::string endpoint;
  std::string model;  ///< The name that the endpoint was asked for.
};

struct ExchangeSummary {
  int64_t id = 0;
  Caller caller;
  int64_t message_count = 0;
  bool answered = false;
  int64_t started_ms = 0;
};

/// Every exchange of a campaign. Requests repeat their whole history, so each distinct message is stored once,
/// compressed, and a history is a path through a tree. Safe across threads.
class Recording {
 public:
  explicit Recording(const fs::path& file);

  /// On disk when this returns. Drops the `cache_control` marks, which move at every turn.
  void add(int64_t attempt, Exchange exchange);

  /// In the order in which they started.
  std::vector<ExchangeSummary> list(int64_t attempt);
  Exchange load(int64_t id);

 private:
  int64_t store_value(const Json& value);
  int64_t store_history(const Json& messages);
  Json load_value(int64_t id);

  std::mutex mutex_;
  base::Database database_;
};

}  // namespace opsmith::trajectories
