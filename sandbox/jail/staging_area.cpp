#include "sandbox/jail/staging_area.hpp"

#include <sys/statvfs.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "sandbox/jail/borrowed_uid.hpp"

namespace opsmith::sandbox {
namespace {

constexpr const char* kStagingVariable = "OPSMITH_STAGING";

bool can_hold_programs(const fs::path& folder) {
  struct statvfs disk = {};
  return ::statvfs(folder.c_str(), &disk) == 0 && (disk.f_flag & (ST_NOEXEC | ST_RDONLY)) == 0;
}

fs::path choose_staging_root() {
  fs::path parent = base::environment_variable(kStagingVariable);
  if (parent.empty()) parent = can_hold_programs("/var/tmp") ? "/var/tmp" : "/tmp";
  std::error_code reported_on_first_use;
  const fs::path real = fs::canonical(parent, reported_on_first_use);
  return (reported_on_first_use ? parent : real) / "opsmith-staging";
}

/// Whether other users cannot pass through one of the folders above it, as far as those exist.
bool lies_behind_a_closed_folder(const fs::path& path) {
  const fs::path obstacle = find_obstacle(path);
  return !obstacle.empty() && obstacle != path;
}

void make_passable(const fs::path& folder) {
  fs::create_directory(folder);
  fs::permissions(folder, fs::perms(0711));
}

template <typename Action>
void explain_failure(const fs::path& root, const Action& action) {
  try {
    action();
  } catch (const std::exception& failure) {
    throw base::Error(
        "as root, each jail has a uid of its own, and gets what is closed to it by way of {}, but {}; set {} to "
        "another folder that every user can pass through",
        root.native(), failure.what(), kStagingVariable);
  }
}

}  // namespace

StagingArea::StagingArea(std::vector<fs::path> hidden)
    : root_(choose_staging_root()),
      hidden_(std::move(hidden)),
      software_(root_ / "software", TreeCopy::Content::software, hidden_) {}

bool StagingArea::is_in_use() const {
  const std::scoped_lock lock(mutex_);
  return is_open_;
}

void StagingArea::open_root() {
  if (is_open_) return;
  if (lies_behind_a_closed_folder(root_)) throw base::Error("{} is closed", find_obstacle(root_).native());
  if (root_.native().find_first_of(" :") != std::string::npos) throw base::Error("that path has a space or a colon");
  if (::mkdir(root_.c_str(), 0700) != 0 && errno != EEXIST) base::throw_errno("make", root_.native());
  // Anyone could have made it, since it lies where all may write.
  struct stat status = {};
  if (::lstat(root_.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != 0)
    throw base::Error("that is no folder of root's");
  if (!can_hold_programs(root_)) throw base::Error("its disk is mounted read-only or noexec");
  if (::chown(root_.c_str(), 0, kGroup) != 0 || ::chmod(root_.c_str(), 0710) != 0)
    base::throw_errno("give jails", root_.native());
  for (const char* part : {"software", "work", "runs"}) make_passable(root_ / part);
  is_open_ = true;
}

TreeCopy& StagingArea::copies_of_this_run() {
  if (of_this_run_) return *of_this_run_;
  open_root();
  const fs::path folder = run_folder_.emplace(root_ / "runs").path();
  make_passable(folder);
  make_passable(folder / "all");
  of_this_run_.emplace(folder / "all", TreeCopy::Content::data, hidden_).hide(never_staged_);
  return *of_this_run_;
}

std::vector<fs::path> StagingArea::closed_among(const std::vector<fs::path>& paths) const {
  std::vector<fs::path> closed;
  std::ranges::copy_if(paths, std::back_inserter(closed), [&](const fs::path& path) {
    return !base::is_within(path, root_) && is_closed_to_others(path) && !software_.has(path) &&
           !(of_this_run_ && of_this_run_->has(path));
  });
  return closed;
}

void StagingArea::stage(const std::vector<fs::path>& paths, Staged kind) {
  const std::scoped_lock lock(mutex_);
  const std::vector<fs::path> closed = closed_among(paths);
  if (closed.empty()) return;
  explain_failure(root_, [&] {
    if (kind == Staged::for_this_run) return copies_of_this_run().add(closed);
    open_root();
    const auto alone = base::FileLock::acquire(root_ / "lock", {});
    software_.add(closed);
  });
}

void StagingArea::never_stage(const std::vector<fs::path>& paths) {
  const std::scoped_lock lock(mutex_);
  never_staged_.insert(never_staged_.end(), paths.begin(), paths.end());
  if (of_this_run_) of_this_run_->hide(paths);
}

std::string StagingArea::translate(std::string_view text) const {
  const std::scoped_lock lock(mutex_);
  return software_.translate(of_this_run_ ? of_this_run_->translate(text) : text);
}

fs::path StagingArea::workplace(const fs::path& own_folder) {
  if (!lies_behind_a_closed_folder(own_folder)) return own_folder;
  const std::scoped_lock lock(mutex_);
  fs::path folder = root_ / "work" / base::digest({own_folder.native()}).substr(0, 12);
  explain_failure(root_, [&] {
    open_root();
    make_passable(folder);
  });
  return folder;
}

void StagingArea::redirect(Command& command, Access& access, uid_t uid, Private& own) {
  std::unique_lock lock(mutex_);
  if (const std::vector<fs::path> closed = closed_among(access.readable); !closed.empty()) {
    explain_failure(root_, [&] {
      const fs::path folder = own.folder.emplace(copies_of_this_run().root().parent_path(), "jail-").path();
      lock.unlock();
      own.copy.emplace(folder, TreeCopy::Content::data, hidden_).add(closed);
      if (::chown(folder.c_str(), 0, uid) != 0 || ::chmod(folder.c_str(), 0710) != 0)
        base::throw_errno("give a jail", folder.native());
      lock.lock();
    });
  }
  if (!is_open_) return;

  const auto inside = [&](const std::string& text) { return translate(own.copy ? own.copy->translate(text) : text); };
  for (std::string& argument : command.arguments) argument = inside(argument);
  for (auto& [name, value] : command.environment) value = inside(value);
  for (fs::path& path : access.readable) path = inside(path);
  command.directory = inside(command.directory);
  // For the paths that a worker finds in files.
  command.environment["OPSMITH_STAGED"] =
      base::join({own.copy ? own.copy->root() : "", of_this_run_ ? of_this_run_->root() : "", software_.root()}, ":");
}

}  // namespace opsmith::sandbox
