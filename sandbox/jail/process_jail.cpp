// The jail for containers, where namespaces are refused or would lose the card: a uid of its own under root, Landlock
// where the kernel has it, and seccomp in place of a network namespace. Without root, the keeper supervises what is
// left.

#include <sys/prctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/error.hpp"
#include "sandbox/jail/borrowed_uid.hpp"
#include "sandbox/jail/jail.hpp"
#include "sandbox/jail/keeper/landlock.hpp"
#include "sandbox/jail/keeper_client.hpp"
#include "sandbox/jail/staging_area.hpp"

namespace opsmith::sandbox {
namespace {

using Words = std::vector<std::string>;

constexpr std::array kWritableDevices{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/shm"};
constexpr std::array kFoldersOfAll{"/tmp", "/var/tmp", "/dev/shm"};

class ProcessJail : public Jail {
 public:
  explicit ProcessJail(JailSite site) : site_(std::move(site)) {
    if (!has_uids_) return;
    staging_ = std::make_unique<StagingArea>(site_.hidden());
    site_.secrets.push_back(staging_->root());
    for (const fs::path& folder : std::vector(site_.own_folders)) {
      if (const fs::path other = staging_->workplace(folder); other != folder) site_.own_folders.push_back(other);
    }
  }

  std::string name() const override { return "process"; }
  bool has_own_mounts() const override { return false; }

  bool protects_files() const override { return has_uids_ || is_supervised_; }

  std::vector<std::string> weaknesses() const override {
    if (landlock_ == 0 && has_uids_)
      return {"without Landlock, a jail can read and write what every user of this machine can"};
    if (landlock_ == 0) {
      return {
          "with neither root nor Landlock, a jail can read and change all that you can: keys, references, the store "
          "and other attempts. It can also signal your processes, and so outlive its keeper"};
    }
    if (protects_files()) return {};
    return {
        fmt::format("this system does not let the keeper supervise system calls, so a jail can change the permissions "
                    "of your files{}{}",
                    landlock_ < keeper::kLandlockWithSockets ? ", and use your programs' Unix sockets" : "",
                    landlock_ < keeper::kLandlockWithScopes ? ", and signal your processes" : "")};
  }

  /// It fails where a container has a supervisor of its own, or no process may read its children's memory.
  void try_supervision() {
    if (has_uids_ || landlock_ == 0) return;
    is_supervised_ = true;
    try {
      is_supervised_ =
          run({{"sh", "-c", R"(chmod 700 "$TMPDIR")"}}, {}, {.time_limit = std::chrono::seconds(60)}).succeeded();
    } catch (const base::Error&) {
      is_supervised_ = false;
    }
  }

  /// Only file permissions keep these from a jail, and they are not ours to change.
  void require_closed_secrets() const {
    if (!has_uids_ || landlock_ > 0) return;
    for (const fs::path& secret : site_.secrets) {
      if (fs::is_regular_file(secret) && find_obstacle(secret).empty()) {
        throw base::Error("a jail could read {0}; run chmod o-r '{0}'", secret.native());
      }
    }
  }

  void stage(const std::vector<fs::path>& paths, Staged kind) const override {
    if (staging_) staging_->stage(paths, kind);
  }
  void never_stage(const std::vector<fs::path>& paths) const override {
    if (staging_) staging_->never_stage(paths);
  }
  std::string inside(const std::string& text) const override { return staging_ ? staging_->translate(text) : text; }
  fs::path workplace(const fs::path& folder) const override { return staging_ ? staging_->workplace(folder) : folder; }
  fs::path staging_folder() const override { return staging_ && staging_->is_in_use() ? staging_->root() : ""; }

  Outcome run(const Command& command, const Access& access, const Supervision& supervision) const override {
    const base::ScratchDir temporary("/tmp", "opsmith-jail-");
    Access granted = access;
    granted.writable.push_back(temporary.path());
    Command confined = command;
    confined.environment.insert(
        {{"HOME", temporary.path()}, {"TMPDIR", temporary.path()}, {"CLAUDE_CODE_TMPDIR", temporary.path()}});

    Words words{site_.keeper, "--no-network"};
    if (!access.socket.empty()) add_loopback(temporary.path(), confined, granted, words);
    std::optional<BorrowedUid> user;
    StagingArea::Private copies;
    if (has_uids_) {
      lend_files(user.emplace(), granted, words);
      staging_->redirect(confined, granted, user->uid(), copies);
      if (staging_->is_in_use()) words.insert(words.end(), {"--group", std::to_string(StagingArea::kGroup)});
    }
    for (const fs::path& folder : granted.writable) words.insert(words.end(), {"--meter", folder});
    for (const char* folder : kFoldersOfAll) {
      if (has_uids_) words.insert(words.end(), {"--meter-shared", folder});
    }
    if (landlock_ > 0) add_landlock_rules(granted, words);
    if (is_supervised_) add_supervision(granted, words);
    return run_kept(std::move(words), confined, access, supervision);
  }

 private:
  // The library is named by a link, since LD_PRELOAD can have no space in a path.
  void add_loopback(const fs::path& temporary, Command& command, Access& access, Words& words) const {
    const fs::path library = site_.keeper.parent_path() / "libopsmith_loopback.so";
    const fs::path link = temporary / ".loopback.so";
    fs::create_symlink(inside(library), link);
    access.readable.push_back(library);
    command.environment["OPSMITH_LOOPBACK_PORT"] = std::to_string(kBridgePort);
    command.environment["OPSMITH_LOOPBACK_SOCKET"] = access.socket;
    words.insert(words.end(), {"--preload", link});
  }

  void lend_files(BorrowedUid& user, const Access& access, Words& words) const {
    // Returns whether the path is opsmith's own.
    const auto make_reachable = [&](const fs::path& path) {
      const auto own = std::find_if(site_.own_folders.begin(), site_.own_folders.end(),
                                    [&](const fs::path& folder) { return base::is_within(path, folder); });
      if (own != site_.own_folders.end()) open_way(*own, path);
      return own != site_.own_folders.end();
    };
    for (const fs::path& path : access.readable) {
      if (make_reachable(path)) std::ranges::count(access.unshared, path) > 0 ? user.lend(path) : open_tree(path);
    }
    for (const fs::path& path : access.writable) {
      make_reachable(path);
      user.lend(path);
      const fs::path obstacle = find_obstacle(path);
      if (!obstacle.empty() && obstacle != path && obstacle != staging_->root())
        throw base::Error("{} has been closed to jails, which must write in {}", obstacle.native(), path.native());
    }
    if (!access.socket.empty()) {
      open_way(access.socket.parent_path(), access.socket);
      ::chmod(access.socket.c_str(), 0666);  // The gateway asks for a token.
    }

    words.insert(words.end(), {"--uid", std::to_string(user.uid())});
    join_device_groups(access, words);
  }

  void add_landlock_rules(const Access& access, Words& words) const {
    const std::vector<fs::path> none;
    const std::vector<fs::path>& closed = has_uids_ ? none : access.hidden;  // Their modes keep out another uid.
    for (const char* path : kSystemFolders) allow_reading(path, closed, words);
    for (const char* path : kSystemFiles) allow_reading(path, closed, words);
    for (const char* path : {"/proc", "/sys"}) allow_reading(path, closed, words);
    for (const fs::path& path : access.readable) allow_reading(path, closed, words, true);
    if (!access.socket.empty()) words.insert(words.end(), {"--read", access.socket});
    if (!access.devices.empty()) words.emplace_back("--any-socket");  // The driver's services have theirs.
    for (const char* path : kWritableDevices) words.insert(words.end(), {"--write", path});
    for (const auto& paths : {access.writable, access.devices}) {
      for (const fs::path& path : paths) words.insert(words.end(), {"--write", path});
    }
  }

  static void add_supervision(const Access& access, Words& words) {
    for (const fs::path& folder : access.writable) words.insert(words.end(), {"--own-folder", folder});
    if (!access.socket.empty()) words.insert(words.end(), {"--own-socket", access.socket});
    if (!access.devices.empty()) words.insert(words.end(), {"--own-device", access.devices.front()});
  }

  // Landlock can only grant, so a folder that holds a secret is granted piece by piece.
  void allow_reading(const fs::path& path, const std::vector<fs::path>& closed, Words& words,
                     bool even_if_secret = false) const {
    const std::vector<fs::path> hidden = site_.hidden();
    const auto is_inside = [&](const fs::path& secret) { return secret != path && base::is_within(secret, path); };
    if (!even_if_secret && std::ranges::count(hidden, path) + std::ranges::count(closed, path) > 0) return;
    if (std::ranges::none_of(hidden, is_inside)) {
      const bool is_whole = std::ranges::none_of(closed, is_inside);
      words.insert(words.end(), {is_whole ? "--read" : "--list", path});
      if (is_whole) return;
    }
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(path, unreadable)) {
      if (!entry.is_symlink()) allow_reading(entry.path(), closed, words);
    }
  }

  JailSite site_;
  std::unique_ptr<StagingArea> staging_;  ///< Under root.
  bool has_uids_ = ::geteuid() == 0;
  int landlock_ = keeper::landlock_version();
  bool is_supervised_ = false;
};

}  // namespace

std::unique_ptr<Jail> make_process_jail(const JailSite& site) {
  // A jail of our own uid could otherwise read the key in /proc/<our pid>/environ.
  ::prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
  auto jail = std::make_unique<ProcessJail>(site);
  jail->require_closed_secrets();
  require_working(*jail);
  jail->try_supervision();
  // From here on, a jail reaches only those of our files that are opened for it.
  if (::geteuid() == 0) ::umask(077);
  return jail;
}

}  // namespace opsmith::sandbox
