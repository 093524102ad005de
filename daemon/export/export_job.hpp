#pragma once

#include <deque>
#include <functional>

#include "daemon/export/export_filter.hpp"
#include "daemon/export/store_reader.hpp"
#include "daemon/rewards/reward.hpp"
#include "trajectories/datasets/dataset_file.hpp"
#include "trajectories/samples/redaction.hpp"

namespace opsmith::daemon {

/// What the steps of one export share.
class ExportJob {
 public:
  /// A source is an output folder, a training set's file, or a folder with either in it.
  ExportJob(const std::vector<fs::path>& sources, const fs::path& to, ExportCriteria criteria,
            std::optional<trajectories::Redactor> redactor);

  /// Of all the output folders: by level and operator, and each operator's best first.
  std::vector<StoreReader::Entry> entries();
  /// Visits the training sets' files, one run's at a time.
  void for_each_set(
      const std::function<void(const std::vector<fs::path>&, const trajectories::Manifest&)>& visit) const;

  /// If not, it warns and counts the record as left out.
  bool is_readable(const fs::path& file, const trajectories::Record& record);

  template <typename Text>
  void redact(Text& text) {
    if (redactor_) secrets += redactor_->redact(text);
  }
  void redact(trajectories::Provenance& origin);
  /// Only the first few are kept.
  void warn(const std::string& text);

  ExportFilter filter;
  trajectories::ExportFolder folder;
  size_t secrets = 0;
  size_t emulator_only = 0;
  std::map<std::string, size_t> written;  ///< By split.
  std::vector<std::string> warnings;

  void count(const trajectories::Provenance& origin, const trajectories::Placement& placement, size_t samples = 1);

 private:
  std::optional<trajectories::Redactor> redactor_;
  std::deque<StoreReader> readers_;
  std::vector<fs::path> sets_;
};

struct TrajectoryOptions {
  std::string format;
  std::string collection;
  std::string system;  ///< For samples that have no system prompt.
  int augment = 0;
};

void export_trajectories(ExportJob& job, const TrajectoryOptions& options);

/// A question and its answer that a model wrote from a passage.
struct DocumentRow {
  std::string question;
  std::string answer;
  std::string file;
  std::string passage;
  std::string model;
  int64_t at_ms = 0;
};

/// Without `benchmark`, an operator that the store does not hold is looked for where the campaign had it.
void export_ascendc(ExportJob& job, const fs::path& benchmark, const std::vector<DocumentRow>& documents);
void export_preferences(ExportJob& job, const fs::path& benchmark);
/// Every finished attempt, in groups of those that had the same task and conditions.
void export_rollouts(ExportJob& job, const RewardWeights& weights);

}  // namespace opsmith::daemon
