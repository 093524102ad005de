#include <algorithm>

#include "base/error.hpp"
#include "sandbox/jail/jail.hpp"
#include "sandbox/jail/keeper_client.hpp"

namespace opsmith::sandbox {
namespace {

using Words = std::vector<std::string>;

enum class Privilege {
  /// bubblewrap makes a user namespace first. Root could then not pass through another user's home folder.
  user_namespace,
  /// Root mounts as itself, and the keeper makes the user namespace afterwards.
  root,
};

void add(Words& words, std::initializer_list<std::string> more) {
  words.insert(words.end(), more);
}

class BubblewrapJail : public Jail {
 public:
  BubblewrapJail(fs::path program, const JailSite& site, Privilege privilege)
      : program_(std::move(program)), keeper_(site.keeper), secrets_(site.hidden()), privilege_(privilege) {}

  std::string name() const override { return "bwrap"; }
  bool has_own_mounts() const override { return true; }

  Outcome run(const Command& command, const Access& access, const Supervision& supervision) const override {
    Words words{program_,        "--unshare-pid",     "--unshare-net", "--unshare-ipc", "--unshare-uts",
                "--new-session", "--die-with-parent", "--as-pid-1",    "--cap-drop",    "ALL"};
    if (privilege_ == Privilege::root) {
      // For the keeper alone: to map uid 0, and to join the driver's group.
      add(words, {"--cap-add", "CAP_SETFCAP", "--cap-add", "CAP_SETGID"});
    } else {
      add(words, {"--unshare-user", "--uid", "1000", "--gid", "1000"});
    }
    add_system(words);
    add_paths(words, access);
    // A plain --bind would mount them nodev.
    for (const fs::path& node : access.devices) add(words, {"--dev-bind", node, node});
    if (!access.devices.empty()) add(words, {"--ro-bind", "/sys", "/sys"});
    add(words, {"--remount-ro", "/", "--chdir", command.directory, keeper_});
    if (privilege_ == Privilege::root) {
      add(words, {"--leave-root"});
      join_device_groups(access, words);
    }
    if (!access.socket.empty()) add(words, {"--bridge", std::to_string(kBridgePort), access.socket});
    for (const fs::path& folder : access.writable) add(words, {"--meter", folder});
    add(words, {"--meter", "/tmp", "--meter", "/dev/shm"});
    return run_kept(std::move(words), command, access, supervision);
  }

 private:
  static void add_system(Words& words) {
    for (const char* folder : kSystemFolders) {
      if (fs::is_symlink(folder)) {
        add(words, {"--symlink", fs::read_symlink(folder), folder});
      } else {
        add(words, {"--ro-bind-try", folder, folder});
      }
    }
    for (const char* file : kSystemFiles) add(words, {"--ro-bind-try", file, file});
    add(words, {"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"});
    // bubblewrap covers these only where it finds them writable, and its test misses /proc/sys.
    add(words, {"--ro-bind", "/proc/sys", "/proc/sys", "--ro-bind-try", "/proc/sysrq-trigger", "/proc/sysrq-trigger"});
  }

  void add_paths(Words& words, const Access& access) const {
    enum class Kind { hidden, readable, writable };
    std::map<fs::path, Kind> mounts;  // Sorted, so that a folder comes before what lies in it.
    for (const fs::path& secret : secrets_) mounts[secret] = Kind::hidden;
    for (const fs::path& path : access.hidden) mounts[path] = Kind::hidden;
    for (const fs::path& path : access.readable) mounts[path] = Kind::readable;
    for (const fs::path& path : access.writable) mounts[path] = Kind::writable;
    mounts[keeper_] = Kind::readable;
    if (!access.socket.empty()) mounts[access.socket] = Kind::readable;

    std::vector<std::pair<fs::path, Kind>> made;
    made.reserve(kSystemFolders.size() + mounts.size());
    for (const char* folder : kSystemFolders) made.emplace_back(folder, Kind::readable);
    for (const auto& [path, kind] : mounts) {
      const auto around = std::find_if(
          made.rbegin(), made.rend(), [&path = path](const auto& outer) { return base::is_within(path, outer.first); });
      if (kind == (around == made.rend() ? Kind::hidden : around->second)) continue;
      if (kind != Kind::hidden) {
        add(words, {kind == Kind::writable ? "--bind" : "--ro-bind", path, path});
      } else if (fs::is_directory(path)) {
        add(words, {"--tmpfs", path});
      } else if (fs::exists(path)) {
        add(words, {"--ro-bind", "/dev/null", path});
      }
      made.emplace_back(path, kind);
    }
  }

  fs::path program_;
  fs::path keeper_;
  std::vector<fs::path> secrets_;
  Privilege privilege_;
};

}  // namespace

std::unique_ptr<Jail> make_bubblewrap_jail(const JailSite& site) {
  const auto program = base::find_program("bwrap");
  if (!program) throw base::Error("bwrap is not on PATH");

  std::string refusal;
  for (const Privilege privilege : {Privilege::root, Privilege::user_namespace}) {
    if (privilege == Privilege::root && ::geteuid() != 0) continue;
    auto jail = std::make_unique<BubblewrapJail>(*program, site, privilege);
    try {
      require_working(*jail);
      return jail;
    } catch (const base::Error& failure) {
      refusal = failure.what();
    }
  }
  throw base::Error("{}", refusal);
}

}  // namespace opsmith::sandbox
