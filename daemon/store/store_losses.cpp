#include "daemon/store/store_losses.hpp"

#include <re2/re2.h>

#include "base/text.hpp"

namespace opsmith::daemon {
namespace {

/// Workspaces outlast both databases.
int64_t highest_attempt_folder(const fs::path& store_folder) {
  static const RE2 kId(R"(\.(\d{1,9})$)", RE2::Latin1);
  int64_t highest = 0;
  std::error_code none;
  for (fs::recursive_directory_iterator entry(store_folder / "attempts", none), end; entry != end; ++entry) {
    int64_t id = 0;
    if (RE2::PartialMatch(entry->path().filename().native(), kId, &id) || entry.depth() > 0)
      entry.disable_recursion_pending();
    highest = std::max(highest, id);
  }
  return highest;
}

}  // namespace

bool lacks_recording(const fs::path& store_folder) {
  std::error_code absent;
  return fs::file_size(store_folder / kRecordingFile, absent) == 0 || absent;
}

StoreLosses mend_losses(const fs::path& store_folder, Store& store, trajectories::Recording& recording,
                        bool lacked_recording) {
  // In this order, since a living run adds each attempt to the store first.
  const std::vector<trajectories::RecordedAttempt> recorded = recording.attempts();
  const int64_t highest = recorded.empty() ? highest_attempt_folder(store_folder) : recorded.back().id;
  const std::map<int64_t, int64_t> starts = store.attempt_starts();

  StoreLosses losses;
  if (const int64_t known = store.highest_attempt(); highest > known) {
    store.skip_attempts(highest);
    losses.of_state = fmt::format(
        "{} has been deleted, emptied or replaced, and lacks the verdicts of {}. Unless you restore it from a copy, "
        "their operators run again. Their conversations stay, for opsmith export --verdict unjudged, and files that "
        "new results displace go to {}",
        Store::file_in(store_folder).native(), base::count_of(highest - known, "attempt"),
        (store_folder / "replaced").native());
  }

  std::set<int64_t> unrecorded;
  for (const auto& [id, started_ms] : starts) {
    if (lacked_recording) unrecorded.insert(id);
  }
  for (const trajectories::RecordedAttempt& attempt : recorded) {
    const auto own = starts.find(attempt.id);
    if (!attempt.operator_name.empty() && own != starts.end() && own->second != attempt.started_ms)
      unrecorded.insert(attempt.id);
  }
  for (const int64_t id : unrecorded) store.forbid_resuming(id);
  if (!unrecorded.empty()) {
    losses.of_recording = fmt::format(
        "{} {}, and lacks the conversations of {}. Their verdicts, kernels and files in agent_dataset/ stand, and "
        "those "
        "that were cut off start again. Restore it from a copy to export them",
        (store_folder / kRecordingFile).native(),
        lacked_recording ? "has been deleted or emptied" : "is another folder's",
        base::count_of(unrecorded.size(), "attempt"));
  }
  return losses;
}

}  // namespace opsmith::daemon
