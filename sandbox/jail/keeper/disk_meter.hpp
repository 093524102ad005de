#pragma once

#include <sys/stat.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace opsmith::sandbox::keeper {

/// Measures what a jail adds to the folders that it can write in. Quotas and mounts would need privileges.
class DiskMeter {
 public:
  struct Folder {
    std::string path;
    bool is_shared = false;  ///< Then only the entries that the jail's uid owns are its own.
  };

  /// Takes the measure from which growth is counted. `uid` is the jail's own, or 0.
  DiskMeter(size_t limit, const std::vector<Folder>& folders, uid_t uid);

  /// A limit for one file, if the first folder's disk is so small that it could fill between two looks.
  std::optional<size_t> largest_file() const;
  /// Whether it is time to measure, or a disk has lost so much room that waiting would be unwise.
  bool is_due() const;
  /// The limit that the jail has gone over, if any.
  std::optional<size_t> measure(const std::vector<pid_t>& processes);
  /// Deletes what is new or has grown, the large files first and then the latest, until little is left. The jail must
  /// be empty.
  void delete_excess(size_t limit) const;

 private:
  struct Amount {
    int64_t bytes = 0;
    int64_t files = 0;
  };
  struct Area {
    Folder folder;
    dev_t device = 0;
    Amount at_start;
    int64_t last_free_bytes = 0;
  };
  using Visitor = std::function<void(const std::string& path, const struct stat& status)>;

  void walk(const Area& area, const Visitor& visit) const;

  int64_t limit_;
  uid_t uid_;
  std::vector<Area> areas_;
  std::map<std::string, int64_t> bytes_at_start_;  ///< By path.
  std::chrono::steady_clock::time_point next_measure_;
};

}  // namespace opsmith::sandbox::keeper
