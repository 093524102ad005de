#include "sandbox/jail/borrowed_uid.hpp"

#include <pwd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>

#include "base/error.hpp"
#include "base/hash.hpp"

namespace opsmith::sandbox {
namespace {

// Below 65536, which is all that some containers map, and above where distributions put their users.
constexpr uid_t kFirstUid = 61000;
constexpr uid_t kUidCount = 4000;

bool belongs_to_a_user(uid_t uid) {
  passwd entry = {};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  return ::getpwuid_r(uid, &entry, buffer.data(), buffer.size(), &found) == 0 && found != nullptr;
}

// An abstract socket is a lock between processes that leaves no file behind.
base::Fd claim(uid_t uid) {
  sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = {}};
  fmt::format_to(address.sun_path + 1, "opsmith-uid-{}", uid);
  base::Fd socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  return ::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)) == 0 ? std::move(socket)
                                                                                           : base::Fd();
}

bool change_owner(const fs::path& folder, uid_t uid) {
  std::error_code unreadable;
  for (fs::recursive_directory_iterator entry(folder, unreadable), end; entry != end; entry.increment(unreadable)) {
    struct stat status = {};
    // A hard link may be another name of any file on the disk.
    if (::lstat(entry->path().c_str(), &status) != 0 || (!S_ISDIR(status.st_mode) && status.st_nlink > 1)) continue;
    std::ignore = ::lchown(entry->path().c_str(), uid, uid);
  }
  return ::chown(folder.c_str(), uid, uid) == 0 && ::chmod(folder.c_str(), 0700) == 0;
}

bool others_may(const fs::path& path, fs::perms what) {
  return (fs::status(path).permissions() & what) != fs::perms::none;
}

}  // namespace

BorrowedUid::BorrowedUid() {
  const uid_t start = base::random_seed() % kUidCount;
  for (uid_t step = 0; step < kUidCount && !claim_; ++step) {
    uid_ = kFirstUid + (start + step) % kUidCount;
    if (!belongs_to_a_user(uid_)) claim_ = claim(uid_);
  }
  if (!claim_) throw base::Error("no uid from {} to {} is free for a jail", kFirstUid, kFirstUid + kUidCount - 1);
}

BorrowedUid::~BorrowedUid() {
  for (const fs::path& folder : lent_) change_owner(folder, 0);
}

void BorrowedUid::lend(const fs::path& folder) {
  lent_.push_back(folder);
  if (!change_owner(folder, uid_)) base::throw_errno("give a jail", folder.native());
}

void take_back(const fs::path& folder) {
  struct stat status = {};
  if (::geteuid() == 0 && ::lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
      status.st_uid >= kFirstUid && status.st_uid < kFirstUid + kUidCount) {
    change_owner(folder, 0);
  }
}

void open_way(const fs::path& root, const fs::path& path) {
  for (fs::path folder = path.parent_path(); base::is_within(folder, root); folder = folder.parent_path()) {
    fs::permissions(folder, fs::perms::others_exec, fs::perm_options::add);
    if (folder == root) break;
  }
}

void open_tree(const fs::path& path) {
  const fs::file_status status = fs::symlink_status(path);
  if (fs::is_symlink(status)) return;
  const bool enterable = fs::is_directory(status) || (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
  fs::permissions(path, fs::perms::others_read | (enterable ? fs::perms::others_exec : fs::perms::none),
                  fs::perm_options::add);
  if (!fs::is_directory(status)) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) open_tree(entry.path());
}

fs::path find_obstacle(const fs::path& path) {
  fs::path folder;
  for (const fs::path& part : path.parent_path()) {
    folder /= part;
    if (!others_may(folder, fs::perms::others_exec)) return folder;
  }
  return others_may(path, fs::perms::others_read) ? fs::path() : path;
}

}  // namespace opsmith::sandbox
