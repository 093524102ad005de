#pragma once

#include <optional>

#include "sandbox/judge/verdict.hpp"
#include "trajectories/formats/kernel_rows.hpp"
#include "trajectories/recording.hpp"

namespace opsmith::daemon {

/// The agent of a result that `opsmith import` judged.
inline constexpr const char* kImportedAgent = "imported";

/// An output folder's store, for reading only. A campaign may be running in it.
class Archive {
 public:
  /// An attempt that has ended, or an imported session.
  struct Entry {
    Archive* archive = nullptr;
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
  };

  explicit Archive(const fs::path& output);

  std::vector<Entry> entries();
  trajectories::Provenance provenance(const Entry& entry);
  /// Up to the end of its best round. From any thread.
  std::vector<trajectories::Sample> samples(const Entry& entry);
  /// Its rounds and failed tries, in order.
  std::vector<Version> versions(const Entry& entry);
  /// The operator as the agent was given it. If that was not recorded, it is taken from `benchmark`, or from the
  /// campaign's own, provided that it has not changed.
  std::optional<trajectories::Sources> task(const Entry& entry, const fs::path& benchmark);

 private:
  void add_imported(std::vector<Entry>& entries);

  fs::path benchmark_;
  std::optional<base::Database> state_;
  std::optional<trajectories::Recording> recording_;
};

}  // namespace opsmith::daemon
