#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/json.hpp"
#include "base/sqlite.hpp"
#include "trajectories/wire/protocol.hpp"
#include "trajectories/wire/sampled_tokens.hpp"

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
  std::string model;     ///< The name that the endpoint was asked for.
  std::string sources;   ///< A digest of the agent's sources as it asked. Empty if that is not known.
  std::string sampling;  ///< The sampling settings that the endpoint was sent, as JSON, or empty.
  std::optional<SampledTokens> tokens;
};

/// One attempt's exchanges as they are stored. Numbers name values and histories, and 0 is none.
struct ExchangeLog {
  struct Entry {
    Caller caller;
    int64_t system = 0;
    int64_t tools = 0;
    int64_t history = 0;
    int64_t reply = 0;
    std::string envelope;  ///< The reply without its content, as JSON; empty if that is all in one value.
    int status = 0;
    int64_t started_ms = 0;
    int64_t ended_ms = 0;
    std::string model;
    std::string sources;
    int64_t id = 0;
  };
  struct History {
    int64_t previous = 0;
    int64_t message = 0;
  };

  std::vector<Entry> entries;                       ///< In the order in which they started.
  std::map<int64_t, History> histories;             ///< Each has a higher number than the one that it continues.
  std::unordered_map<int64_t, std::string> values;  ///< As JSON.
};

/// Files that belong to an attempt beside its conversation.
struct Snapshot {
  enum class Kind {
    task,        ///< The operator as the agent was given it. It has no note.
    failed_try,  ///< What the agent had judged within a round. The note is the feedback.
    any_try,     ///< It has no files. The note is JSON: the `verdict`, and the `case` if only one was run.
  };

  Kind kind = Kind::task;
  std::map<std::string, std::string> files;
  std::string note;
  int64_t at_ms = 0;
};

/// How one reply was drawn.
struct Draw {
  std::string sampling;  ///< As in Exchange.
  std::optional<SampledTokens> tokens;
};

/// Says whose conversation is stored under an attempt's number.
struct RecordedAttempt {
  int64_t id = 0;
  std::string operator_name;  ///< Empty for an attempt that was recorded before format 4.
  int level = -1;
  int64_t started_ms = 0;
};

/// A session that another tool recorded.
struct ImportedSession {
  int64_t attempt = 0;  ///< Negative, so that it is none of a campaign's.
  std::string session;
  std::string operator_name;
  int level = -1;
  std::string benchmark;
  int64_t started_ms = 0;
  int64_t weight = 0;  ///< Of two copies of a session, the one with more is the fuller.
};

/// Every exchange of a campaign. Requests repeat their whole history, so each distinct message is stored once,
/// compressed, and a history is a path through a tree. Safe across threads.
class Recording {
 public:
  /// The end of a stored history.
  struct HistoryEnd {
    int64_t id = 0;
    int64_t length = 0;
    std::string digest;
  };

  /// Adds one session, all or nothing.
  class Import {
   public:
    explicit Import(Recording& recording);
    /// The request's messages are those that follow `after`.
    HistoryEnd add(Exchange exchange, const HistoryEnd& after);
    /// Returns false, and adds nothing, if as full a copy of the session is there.
    bool commit(const ImportedSession& session);

   private:
    Recording& recording_;
    std::scoped_lock<std::mutex> lock_;
    base::Transaction transaction_;
    int64_t attempt_ = 0;
  };

  struct ReadOnly {};

  explicit Recording(const fs::path& file);
  Recording(const fs::path& file, ReadOnly);

  /// On disk when this returns. Drops the `cache_control` marks, which move at every turn.
  void add(int64_t attempt, Exchange exchange);
  void add(int64_t attempt, const Snapshot& snapshot);
  void add(const RecordedAttempt& attempt);

  /// A campaign's attempts, by id.
  std::vector<RecordedAttempt> attempts();
  /// None for an attempt that was recorded before format 4.
  std::optional<RecordedAttempt> find_attempt(int64_t id);
  bool has_exchanges(int64_t attempt);
  /// Only the requests that started in that time.
  ExchangeLog read(int64_t attempt, int64_t from_ms = INT64_MIN, int64_t until_ms = INT64_MAX);
  /// Of the entry with that id.
  Draw draw_of(int64_t exchange);
  std::vector<Snapshot> snapshots(int64_t attempt, Snapshot::Kind kind);
  /// The oldest first.
  std::vector<ImportedSession> imported();
  std::string benchmark_of_imported(int64_t attempt);
  /// The model that gave the main agent its last reply, or empty.
  std::string model_of(int64_t attempt);

 private:
  HistoryEnd store_exchange(int64_t attempt, Exchange exchange, const HistoryEnd& after);
  void store_draw(int64_t id, const Exchange& exchange);
  std::vector<uint32_t> load_token_ids(int64_t history);
  int64_t store_value(const Json& value);
  HistoryEnd store_history(Json& messages, HistoryEnd history_end);
  std::string load_text(int64_t id);
  Json load_value(int64_t id) { return Json::parse(load_text(id)); }

  std::mutex mutex_;
  base::Database database_;
  size_t version_;
};

}  // namespace opsmith::trajectories
