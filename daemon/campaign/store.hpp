#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/sqlite.hpp"
#include "daemon/campaign/plan.hpp"
#include "sandbox/judge/judge.hpp"

namespace opsmith::daemon {

/// How a finished attempt came out.
struct Result {
  int64_t attempt = 0;
  sandbox::Verdict verdict;
  int best_round = 0;  ///< Whose candidate stands for the attempt; 0 if no round was judged.
  int rounds = 0;
  int64_t started_ms = 0;
  int64_t ended_ms = 0;
  Origin origin;
  std::string setup;        ///< The digest of the plan's.
  std::string fingerprint;  ///< Of the operator, when it was attempted.
  bool published = false;   ///< Whether the output folder shows it.
};

struct StoredOperator {
  int level = 0;
  int id = 0;
  std::string name;
  int attempts = 0;  ///< Finished ones, including those that were set aside.
  bool due = false;  ///< Whether it is to be attempted. Its result, if any, stands until then.
  std::optional<Result> result;

  bool is_settled() const { return result && !due; }
};

/// The campaign's state, in SQLite. Each call is on disk when it returns. Safe across threads.
class Store {
 public:
  static fs::path file_in(const fs::path& store_folder) { return store_folder / "state.db"; }

  explicit Store(const fs::path& store_folder);

  /// Every operator that was ever selected, by level and id.
  std::vector<StoredOperator> operators();
  StoredOperator find(const std::string& name);
  /// When the first of them was.
  int64_t started_ms();

  /// Makes these operators due.
  void enrol(const Plan& plan, const std::vector<sandbox::Operator>& to_run);
  /// Closes the attempts that an earlier process left open. Those that had passed a round count as finished.
  void recover();

  /// The operator's latest attempt, if that was cut off and this plan would have made the same one.
  std::optional<Result> interrupted_attempt(const sandbox::Operator& op, const Plan& plan);
  Result begin_attempt(const sandbox::Operator& op, const Plan& plan);
  void add_round(int64_t attempt, int number, const sandbox::Judge::Judgement& judgement, const std::string& agent_end);
  /// The result becomes the operator's, unless it is an INFRA_ERROR or a retry that did worse than what stands.
  void finish_attempt(const std::string& name, const Result& result);
  void mark_published(int64_t attempt);

  sandbox::Candidate candidate(int64_t attempt, int round);

 private:
  std::vector<StoredOperator> select(const char* condition, const std::string& value);

  std::mutex mutex_;
  base::Database database_;
};

}  // namespace opsmith::daemon
