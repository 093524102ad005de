#pragma once

#include "daemon/harvest/harvest.hpp"

// What the exports of kernels share.
namespace opsmith::daemon {

/// An attempt's judged sources, with the task that they answer.
struct Work {
  trajectories::Provenance origin;
  std::string task;
  std::vector<Archive::Version> versions;

  /// With that version's verdict in place of the attempt's.
  trajectories::Provenance origin_of(const Archive::Version& version) const;
};

/// None if the sieve leaves it out.
std::optional<Work> read_work(Harvest& harvest, const Archive::Entry& entry, const fs::path& benchmark);

bool is_verified(const Archive::Version& version);
/// Not one that the judge could not decide.
bool is_wrong(const Archive::Version& version);
bool is_faster(const Archive::Version& one, const Archive::Version& other);

/// Redacts the texts, and says whether their row goes in.
bool admits_row(Harvest& harvest, const std::vector<std::string*>& texts);

}  // namespace opsmith::daemon
