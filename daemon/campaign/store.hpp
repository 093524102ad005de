#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/sqlite.hpp"
#include "daemon/campaign/plan.hpp"
#include "sandbox/judge/judge.hpp"

namespace opsmith::daemon {

/// How a finished attempt came out.
struct Result {
  int64_t attempt = 0;
  int sample = 1;
  sandbox::Verdict verdict;
  int best_round = 0;  ///< Whose candidate stands for the attempt; 0 if no round was judged.
  int rounds = 0;
  int64_t started_ms = 0;
  int64_t ended_ms = 0;
  Origin origin;
  std::string setup;        ///< The digest of the plan's.
  std::string fingerprint;  ///< Of the operator, when it was attempted.
  bool published = false;   ///< Whether the output folder shows it.
  int64_t idle_ms = 0;      ///< Between its interruptions and its resumptions.

  int64_t length_ms() const { return ended_ms - started_ms - idle_ms; }
};

/// How far an attempt's agent has come, beyond its judged rounds.
struct Progress {
  std::string session;  ///< Of the conversation, once the model has replied in it.
  int heard_round = 0;  ///< The latest in which the model replied.
  int ended_round = 0;  ///< The latest in which the agent stopped by itself.
  int64_t used_ms = 0;  ///< Of its time limit.
};

/// An attempt that was cut off.
struct Unfinished {
  Result result;
  Progress progress;
  agents::Spend spend;
  std::vector<sandbox::Verdict> verdicts;  ///< By round.
};

struct StoredSample {
  int number = 1;
  bool due = false;  ///< Whether it is to be attempted. Its result, if any, stands until then.
  std::optional<Result> result;
  bool cancelled = false;  ///< It is due, but the user has stopped it.

  /// An attempt that the machine or the provider spoiled says nothing about the operator.
  bool is_finished() const { return result && !due && result->verdict.status != sandbox::Status::infra_error; }
};

struct StoredOperator {
  int level = 0;
  int id = 0;
  std::string name;              ///< Its key.
  int attempts = 0;              ///< Finished ones, including those that were set aside, but no INFRA_ERROR.
  bool due = false;              ///< Whether any sample is.
  std::optional<Result> result;  ///< The best sample's.
  std::vector<StoredSample> samples;
  agents::Spend spend;     ///< Of all its attempts, whatever came of them.
  bool cancelled = false;  ///< Whether any sample is.

  std::string own_name() const { return name.substr(name.rfind('/') + 1); }
  bool is_settled() const { return result && !due; }
};

struct StoredAttempt {
  struct Round {
    int number = 0;
    sandbox::Verdict verdict;
    std::string agent_end;
  };

  int64_t id = 0;
  std::string state;
  Origin origin;
  int best_round = 0;
  std::vector<Round> rounds;
};

/// The campaign's state, in SQLite. Each call is on disk when it returns. Safe across threads.
class Store {
 public:
  static fs::path file_in(const fs::path& store_folder) { return store_folder / "state.db"; }

  struct ReadOnly {};

  explicit Store(const fs::path& store_folder);
  /// Changes nothing. Throws for a store of another format.
  Store(const fs::path& store_folder, ReadOnly);

  /// Every operator that was ever selected, by level and id.
  std::vector<StoredOperator> operators();
  StoredOperator find(const std::string& name);
  /// When the first of them was.
  int64_t started_ms();
  /// The names of the endpoints that have ever given a reply.
  std::set<std::string> answering_endpoints();
  /// Whether another process has written since this was last asked.
  bool has_changed_elsewhere();

  /// Makes these samples due. Samples beyond the plan's are dropped, unless their results are still good.
  void enrol(const Plan& plan, const std::vector<Task>& to_run);
  /// The same for samples that are enrolled, as a retry.
  void make_due(const std::vector<Task>& tasks);
  /// Their samples are not to run. Where a retry was due, the earlier result stands again.
  void cancel(const std::set<std::string>& keys);

  /// When each attempt that has been neither finished nor set down started, by operator.
  std::multimap<std::string, int64_t> open_attempts();
  /// Marks the operator's open attempts, or that one, as cut off. A pass among their rounds becomes the result, and
  /// finishes an attempt that was not going to optimise it.
  void set_down(const std::string& key, int64_t attempt = 0);
  /// Opens the sample's latest attempt again, if that was cut off and this plan would have made the same one.
  std::optional<Unfinished> take_up(const Task& task, const Plan& plan);
  Result begin_attempt(const Task& task, const Plan& plan);
  void add_round(int64_t attempt, int number, const sandbox::Judge::Judgement& judgement, const std::string& agent_end,
                 bool is_best);
  void add_charge(int64_t attempt, const agents::Charge& charge, const std::optional<Progress>& progress = {});
  void note_progress(int64_t attempt, const Progress& progress);
  /// The result becomes the sample's, unless it is an INFRA_ERROR or a retry that did worse than what stands.
  void finish_attempt(const std::string& name, const Result& result);
  /// The output folder now shows these results.
  void mark_published(const StoredOperator& op);

  /// All of them, the oldest first.
  std::vector<StoredAttempt> attempts_of(const std::string& key);
  sandbox::Candidate candidate(int64_t attempt, int round);
  int64_t round_ended_ms(int64_t attempt, int round);

 private:
  std::vector<StoredOperator> select(const char* condition, const std::string& value);
  void add_samples(StoredOperator& op);
  template <typename Value>
  agents::Spend spend_where(const char* column, const Value& value);
  void write_progress(int64_t attempt, const Progress& progress);

  std::mutex mutex_;
  base::Database database_;
  int64_t seen_version_ = 0;
};

}  // namespace opsmith::daemon
