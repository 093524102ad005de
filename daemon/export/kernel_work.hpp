#pragma once

#include "daemon/export/export_job.hpp"

// What the exports of kernels share.
namespace opsmith::daemon {

/// An attempt's judged sources, with the task that they answer.
struct Work {
  trajectories::Provenance origin;
  std::string task;
  std::vector<StoreReader::Version> versions;

  /// With that version's verdict in place of the attempt's.
  trajectories::Provenance origin_of(const StoreReader::Version& version) const;
};

/// None if the filter leaves it out.
std::optional<Work> read_work(ExportJob& job, const StoreReader::Entry& entry, const fs::path& benchmark);

bool is_verified(const StoreReader::Version& version);
/// Whether it may be taught: it passed, and is a model's work.
bool is_an_answer(const StoreReader::Version& version);
/// Not one that the judge could not decide.
bool is_wrong(const StoreReader::Version& version);
/// As an attempt chooses its best version.
bool is_faster(const StoreReader::Version& one, const StoreReader::Version& other);

/// Redacts the texts, and says whether their row goes in.
bool admits_row(ExportJob& job, const std::vector<std::string*>& texts);

}  // namespace opsmith::daemon
