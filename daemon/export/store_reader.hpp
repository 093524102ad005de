#pragma once

#include <optional>

#include "daemon/export/staleness.hpp"
#include "daemon/store/attempt_samples.hpp"
#include "sandbox/judge/verdict.hpp"
#include "trajectories/export/kernel_rows.hpp"
#include "trajectories/recording/recording.hpp"
#include "trajectories/samples/token_sequences.hpp"

namespace opsmith::daemon {

/// The agent of a result that `opsmith import` judged.
inline constexpr const char* kImportedAgent = "imported";

/// Puts what the verdict says in the place of what `origin` has.
void take_verdict(const sandbox::Verdict& verdict, trajectories::Provenance& origin);

/// An output folder's store, for reading only. A campaign may be running in it.
class StoreReader {
 public:
  /// An attempt that has ended, an imported session, or a conversation whose attempt state.db has lost.
  struct Entry {
    StoreReader* reader = nullptr;
    std::string name;
    int level = -1;
    int64_t attempt = 0;       ///< 0 if it was never judged here.
    int64_t conversation = 0;  ///< Its number in the recording.
    int64_t started_ms = 0;
    double merit = 0;  ///< The higher, the better it stands for its operator.
  };

  /// Sources that were judged.
  struct Version {
    trajectories::Sources files;
    std::optional<sandbox::Verdict> verdict;  ///< None for a try, which failed.
    std::string feedback;
    int64_t at_ms = 0;
    bool is_as_given = false;  ///< It is the user's own kernel, or passes like that and is no better.
  };

  /// How an attempt ended.
  struct Outcome {
    sandbox::Verdict verdict;
    int sample = 1;
    std::vector<std::string> conditions;  ///< Equal for the attempts whose rewards may be compared.
  };

  /// One of the verdicts that an attempt had on its way.
  struct Step {
    sandbox::Verdict verdict;
    int64_t at_ms = 0;
    std::optional<int> round;  ///< None for a try.
    std::optional<int> case_number;
  };

  explicit StoreReader(const fs::path& output);
  StoreReader(const StoreReader&) = delete;
  StoreReader& operator=(const StoreReader&) = delete;

  /// Adds a warning for each database that has lost something.
  std::vector<Entry> entries(std::vector<std::string>& warnings);
  trajectories::Provenance provenance(const Entry& entry);
  /// From any thread.
  trajectories::AttemptSamples samples(const Entry& entry, bool takes_unfinished);
  /// Its rounds and failed tries, in order.
  std::vector<Version> versions(const Entry& entry);
  /// The operator as the agent was given it. If that was not recorded, it is taken from `benchmark`, or from the
  /// campaign's own, provided that it has not changed.
  std::optional<trajectories::Sources> task(const Entry& entry, const fs::path& benchmark);

  /// None unless it is a campaign's own attempt, and finished. The next two need one that is.
  std::optional<Outcome> outcome(const Entry& entry);
  std::vector<Step> steps(const Entry& entry);
  /// All of its conversation, also what followed its best round.
  std::vector<trajectories::Trace> traces(const Entry& entry);

 private:
  void add_imported(std::vector<Entry>& entries);
  size_t add_orphans(std::vector<Entry>& entries);
  std::vector<trajectories::Snapshot> snapshots(const Entry& entry, trajectories::Snapshot::Kind kind);

  fs::path store_;
  fs::path benchmark_;
  std::optional<base::Database> state_;
  std::optional<trajectories::Recording> recording_;
  std::optional<Staleness> staleness_;
};

}  // namespace opsmith::daemon
