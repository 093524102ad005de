#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sandbox/jail/process.hpp"

namespace opsmith::sandbox {

/// The port on a jail's own loopback address that leads to its `socket`.
inline constexpr uint16_t kBridgePort = 8099;

/// Three quarters of the machine's memory, or of the container's.
size_t default_memory_limit();

struct Limits {
  size_t memory_bytes = default_memory_limit();
  size_t processes = 512;
  size_t file_bytes = 64 * base::kGiB;
  /// How much it may add to its folders. It may never take more than half of the room that their disk had.
  size_t disk_bytes = 64 * base::kGiB;
  /// For folders that outlast the jail: past that limit, most of what it has written is deleted.
  bool deletes_excess = false;
};

/// What a jailed command can reach, besides the read-only system. Paths are absolute.
struct Access {
  std::vector<fs::path> readable;
  std::vector<fs::path> writable;
  fs::path socket;  ///< The only way out, if any.
  /// An open socket that the command inherits; OPSMITH_CHANNEL has its number. Such a command is a candidate's worker,
  /// and cannot send itself SIGKILL or SIGTERM: if it dies of either, it is `evicted`.
  int channel = -1;
  std::vector<fs::path> devices;
  /// Stays locked until the jail is empty, even if opsmith is killed.
  std::shared_ptr<base::FileLock> lock;
  Limits limits;
  Environment logging;             ///< Variables that `ExecutionContext::run` adds to a worker's.
  std::vector<fs::path> hidden;    ///< Within the readable.
  std::vector<fs::path> unshared;  ///< Those of the readable that are opsmith's own, and for this jail alone.
};

/// How long a copy that is made for jails is kept.
enum class Staged { software, for_this_run };

class Jail {
 public:
  virtual ~Jail() = default;

  virtual std::string name() const = 0;
  /// Whether each run has a mount namespace, and so a numbering of devices, and a loopback address, of its own.
  virtual bool has_own_mounts() const = 0;
  /// Whether it keeps a command from the user's files, sockets and processes. If not, the first weakness says why.
  virtual bool protects_files() const { return true; }
  /// What it cannot protect on this machine, for the user to read.
  virtual std::vector<std::string> weaknesses() const { return {}; }

  // A jail with a uid of its own cannot pass through a closed folder such as /root, and gets copies of what lies there.

  /// Makes the copies that many jails will read. Any other is made for each jail that needs it.
  virtual void stage(const std::vector<fs::path>& /*paths*/, Staged /*kind*/) const {}
  /// Leaves these out of the copies that are made for this run from now on.
  virtual void never_stage(const std::vector<fs::path>& /*paths*/) const {}
  /// A path, or a text with paths, as jails must be told it. `run` does this for a command.
  virtual std::string inside(const std::string& text) const { return text; }
  /// Where to put what jails would write in one of the site's own folders.
  virtual fs::path workplace(const fs::path& own_folder) const { return own_folder; }
  /// The folder of those copies, once there are any.
  virtual fs::path staging_folder() const { return {}; }

  /// Returns when the command and all that it started are gone. PATH, HOME and the locale have defaults.
  /// Throws if the jail or the command cannot start.
  virtual Outcome run(const Command& command, const Access& access, const Supervision& supervision) const = 0;
};

/// What every jail of a run has in common.
struct JailSite {
  fs::path keeper;
  /// Stay hidden even where they lie under a readable folder, apart from what a command is given inside them.
  std::vector<fs::path> secrets;
  /// Hidden likewise. They are opsmith's own, so a jail may change permissions inside them.
  std::vector<fs::path> own_folders;
  /// Hidden likewise. Unlike a key, one that no jail can hide does not stop the run.
  std::vector<fs::path> references;

  std::vector<fs::path> hidden() const {
    std::vector<fs::path> paths = secrets;
    paths.insert(paths.end(), own_folders.begin(), own_folders.end());
    paths.insert(paths.end(), references.begin(), references.end());
    return paths;
  }
};

/// These throw, with the reason, if that kind of jail does not work here.
std::unique_ptr<Jail> make_bubblewrap_jail(const JailSite& site);
std::unique_ptr<Jail> make_process_jail(const JailSite& site);

}  // namespace opsmith::sandbox
