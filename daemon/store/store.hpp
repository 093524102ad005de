#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/sqlite.hpp"
#include "daemon/campaign/plan.hpp"
#include "daemon/store/attempt_samples.hpp"
#include "sandbox/judge/judge.hpp"

namespace opsmith::daemon {

/// What became of the kernel that an attempt was given: whether it is still the one that stands for the attempt.
enum class GivenFate { none_given, kept, changed };

/// "kept", "changed", or empty.
std::string name_of(GivenFate fate);
GivenFate parse_given_fate(const std::string& name);

/// How a finished attempt came out.
struct Result {
  int64_t attempt = 0;
  int sample = 1;
  sandbox::Verdict verdict;
  int best_round = 0;  ///< Whose candidate stands for the attempt; 0 if the given one does, or none.
  int rounds = 0;
  int64_t started_ms = 0;
  int64_t ended_ms = 0;
  Origin origin;
  std::string setup;                     ///< The digest of the plan's.
  std::string fingerprint;               ///< Of the operator, when it was attempted.
  bool published = false;                ///< Whether the output folder shows it.
  int64_t idle_ms = 0;                   ///< Between its interruptions and its resumptions.
  bool passed_benchmark_checks = false;  ///< In any round.
  GivenFate given_fate = GivenFate::none_given;
  std::string given_digest;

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
  std::optional<sandbox::Judge::Judgement> given;  ///< If it has been judged.
  std::vector<sandbox::Judge::Judgement> rounds;
  std::optional<sandbox::Judge::Judgement> best_try;  ///< Of the round that was cut off.
};

struct StoredSample {
  int number = 1;
  bool due = false;  ///< Whether it is to be attempted. Its result, if any, stands until then.
  std::optional<Result> result;
  bool cancelled = false;      ///< It is due, but the user has stopped it.
  bool is_superseded = false;  ///< It is due, and any verdict will take the place of its result.

  /// An attempt that the machine or the provider spoiled says nothing about the operator.
  bool is_finished() const { return result && !due && result->verdict.status != sandbox::Status::infra_error; }
  bool passed_benchmark_checks() const { return is_finished() && result->passed_benchmark_checks; }
};

struct StoredOperator {
  /// Those that have been neither finished nor marked interrupted. Their run may have died.
  struct OpenAttempts {
    int count = 0;
    int round = 0;  ///< That of the one which has come furthest.
    int64_t since_ms = 0;
  };

  int level = 0;
  int id = 0;
  std::string name;              ///< Its key.
  int attempts = 0;              ///< Finished ones, including those that were set aside, but no INFRA_ERROR.
  bool due = false;              ///< Whether any sample is.
  std::optional<Result> result;  ///< The best sample's.
  std::vector<StoredSample> samples;
  agents::Spend spend;     ///< Of all its attempts, whatever came of them.
  bool cancelled = false;  ///< Whether any sample is.
  OpenAttempts open;

  std::string own_name() const { return name.substr(name.rfind('/') + 1); }
  bool is_settled() const { return result && !due; }
  /// How many of its finished samples did.
  int passed_samples() const;
};

struct StoredAttempt {
  struct Round {
    int number = 0;
    sandbox::Verdict verdict;
    std::string agent_end;
    int64_t ended_ms = 0;
  };

  int64_t id = 0;
  std::string state;
  Origin origin;
  int best_round = 0;
  int sample = 1;
  std::vector<Round> rounds;
};

/// The campaign's state, in SQLite. Each call is on disk when it returns. Safe across threads.
class Store {
 public:
  static fs::path file_in(const fs::path& store_folder) { return store_folder / "state.db"; }

  struct ReadOnly {};

  explicit Store(const fs::path& store_folder);
  /// Changes nothing. Throws for a store of a format that it cannot show.
  Store(const fs::path& store_folder, ReadOnly);

  /// Whether the store has attempts from before there was a choice of checks, and no run has chosen thorough ones
  /// since. Changes nothing.
  static bool predates_thorough_checks(const fs::path& store_folder);

  /// Every operator that was ever selected, by level and id.
  std::vector<StoredOperator> operators();
  /// The same, one at a time, which spares a list of them. `take` must not use the store.
  void for_each_operator(const std::function<void(StoredOperator&&)>& take);
  size_t operator_count();
  StoredOperator find(const std::string& name);
  /// When the first of them was.
  int64_t started_ms();
  /// The names of the endpoints that have ever given a reply.
  std::set<std::string> answering_endpoints();
  /// The RunInfo that was saved last, as JSON. A store of a format before 5 has none.
  std::optional<std::string> latest_run();
  void save_latest_run(const std::string& json);
  /// Whether another process has written since this was last asked.
  bool has_changed_elsewhere();

  /// Makes these samples due. Samples beyond the plan's are dropped, unless their results are still good. A result
  /// of another version of its operator, or by other criteria, never stands again.
  void register_tasks(const Plan& plan, const std::vector<Task>& to_run);
  /// The same for samples that are registered, as a retry.
  void make_due(const std::vector<Task>& tasks);
  /// Their samples are not to run. Where a retry was due, the earlier result stands again.
  void cancel(const std::set<std::string>& keys);

  /// Marks the operator's open attempts, or that one, as cut off. A pass among their rounds becomes the result, and
  /// finishes an attempt that was not going to optimise it.
  void mark_interrupted(const std::string& key, int64_t attempt = 0);
  /// Opens the sample's latest attempt again, if that was cut off and this plan would have made the same one.
  std::optional<Unfinished> reopen_attempt(const Task& task, const Plan& plan);
  /// Why this plan would not have, such as "it had --soc A, and this run has --soc B". Empty if there is no such
  /// reason.
  std::string changes_since_cut_off(const Task& task, const Plan& plan);
  Result begin_attempt(const Task& task, const Plan& plan);
  /// Round 0 is the given kernel.
  void add_round(int64_t attempt, int number, const sandbox::Judge::Judgement& judgement, const std::string& agent_end,
                 bool is_best);
  /// Replaces the round's earlier one.
  void keep_best_try(int64_t attempt, int round, const sandbox::Judge::Judgement& judgement);
  void add_charge(int64_t attempt, const agents::Charge& charge, const std::optional<Progress>& progress = {});
  void note_progress(int64_t attempt, const Progress& progress);
  /// The result becomes the sample's, unless it is an INFRA_ERROR or a retry that did worse, or is slower.
  void finish_attempt(const std::string& name, const Result& result);
  /// The output folder now shows these results.
  void mark_published(const StoredOperator& op);
  /// Whether the operator's files in agent_dataset/ may be out of date.
  bool is_dataset_due(const std::string& key);
  void set_dataset_due(const std::string& key, bool is_due);

  /// The highest id that an attempt in this folder is known to have had. New ones count on from there.
  int64_t highest_attempt();
  /// Ids up to this one were given by a store that has been lost.
  void skip_attempts(int64_t highest);
  /// When each attempt started, by id.
  std::map<int64_t, int64_t> attempt_starts();
  /// If it was cut off, a new attempt will take its place.
  void forbid_resuming(int64_t attempt);

  /// All of them, the oldest first.
  std::vector<StoredAttempt> attempts_of(const std::string& key);
  sandbox::Candidate candidate(int64_t attempt, int round);
  std::optional<ConversationSpan> conversation_span(int64_t attempt);

 private:
  void select(const char* condition, const std::string& value, const std::function<void(StoredOperator&&)>& take);
  void add_samples(StoredOperator& op);
  void register_operator(const PlannedOperator& op, const Criteria& criteria);
  sandbox::Candidate sources_of(int64_t attempt, int round);
  std::optional<sandbox::Judge::Judgement> best_try(int64_t attempt, int round);
  template <typename Value>
  agents::Spend spend_where(const char* column, const Value& value);
  void write_progress(int64_t attempt, const Progress& progress);

  std::mutex mutex_;
  base::Database database_;
  bool has_given_column_ = true;  ///< A store of an earlier format lacks it while it is only read.
  int64_t seen_version_ = 0;
};

}  // namespace opsmith::daemon
