#pragma once

#include <sys/types.h>

#include <mutex>
#include <optional>

#include "sandbox/execution/scratch.hpp"
#include "sandbox/jail/jail.hpp"
#include "sandbox/jail/tree_copy.hpp"

namespace opsmith::sandbox {

/// A folder that serves jails with uids of their own in place of what they cannot reach, such as all under a closed
/// /root. With no mounts to be had, any way through that folder would lead to its other files too.
///
///     software/    copies of Python, the toolkit and opsmith, kept for later runs
///     work/        stands in for the cache and for output folders' stores
///     runs/        each process's copies for its agents, and within those each jail's own
///
/// Nothing is made until something needs it. Any thread may call.
class StagingArea {
 public:
  /// Jails are in this group, and only it may enter. It is just below the uids that they borrow.
  static constexpr gid_t kGroup = 60999;

  /// The copies for one jail, which last as long as this.
  struct Private {
    std::optional<base::ScratchDir> folder;
    std::optional<TreeCopy> copy;
  };

  explicit StagingArea(std::vector<fs::path> hidden);

  const fs::path& root() const { return root_; }
  bool is_in_use() const;

  void stage(const std::vector<fs::path>& paths, Staged kind);
  void never_stage(const std::vector<fs::path>& paths);
  std::string translate(std::string_view text) const;
  /// `own_folder`, which need not exist yet, if jails can pass through to it.
  fs::path workplace(const fs::path& own_folder);

  /// Points the command and its readable paths to the copies. Those that are missing are made for `uid` alone.
  void redirect(Command& command, Access& access, uid_t uid, Private& own);

 private:
  std::vector<fs::path> closed_among(const std::vector<fs::path>& paths) const;
  void open_root();
  TreeCopy& copies_of_this_run();

  mutable std::recursive_mutex mutex_;
  fs::path root_;
  std::vector<fs::path> hidden_;
  std::vector<fs::path> never_staged_;  ///< For this run's jails in common.
  bool is_open_ = false;
  TreeCopy software_;
  std::optional<ProcessScratch> run_folder_;
  std::optional<TreeCopy> of_this_run_;
};

}  // namespace opsmith::sandbox
