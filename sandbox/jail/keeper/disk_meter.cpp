#include "sandbox/jail/keeper/disk_meter.hpp"

#include <dirent.h>
#include <sys/fsuid.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <tuple>
#include <utility>

namespace opsmith::sandbox::keeper {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int64_t kGiB = int64_t{1} << 30;
constexpr int64_t kLeastBytesOfAFile = 4096;
constexpr int64_t kLeastFilesAllowed = 1024;
constexpr int64_t kRoomBetweenLooks = 4 * kGiB;
constexpr std::chrono::seconds kShortestPeriod(2);
/// A large tree is measured more seldom: for one part in this many of the time.
constexpr int kIdleShare = 50;

struct Disk {
  int64_t free_bytes = INT64_MAX;
  int64_t free_files = INT64_MAX;
  /// So that a jail that has written little is not blamed when others fill the disk.
  int64_t always_allowed = 0;
};

Disk disk_of(const std::string& folder) {
  struct statvfs disk = {};
  // Docker's /dev/shm is small, and a library may want most of it.
  if (folder == "/dev/shm" || ::statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0) return {};
  return {static_cast<int64_t>(disk.f_bavail * disk.f_frsize),
          disk.f_files > 0 ? static_cast<int64_t>(disk.f_favail) : INT64_MAX,
          std::min(static_cast<int64_t>(disk.f_blocks * disk.f_frsize / 16), kGiB)};
}

int64_t bytes_of(const struct stat& status) {
  const int64_t names = S_ISDIR(status.st_mode) ? 1 : std::max<int64_t>(static_cast<int64_t>(status.st_nlink), 1);
  return std::max<int64_t>(status.st_blocks * 512 / names, kLeastBytesOfAFile);
}

std::vector<std::string> paths_in(const std::string& folder) {
  std::vector<std::string> paths;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.c_str()), ::closedir);
  while (const dirent* entry = listing ? ::readdir(listing.get()) : nullptr) {
    if (const std::string name = entry->d_name; name != "." && name != "..") paths.push_back(folder + '/' + name);
  }
  return paths;
}

/// The bytes, by device, of the files that are deleted and still open.
std::map<dev_t, int64_t> deleted_bytes(const std::vector<pid_t>& processes, uid_t uid) {
  // Root in a container may not look at another user's descriptors.
  const int own_group = uid != 0 ? ::setfsgid(uid) : 0;
  if (uid != 0) ::setfsuid(uid);
  std::map<std::pair<dev_t, ino_t>, int64_t> files;
  for (const pid_t pid : processes) {
    for (const std::string& descriptor : paths_in("/proc/" + std::to_string(pid) + "/fd")) {
      struct stat status = {};
      if (::stat(descriptor.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 0)
        files[{status.st_dev, status.st_ino}] = bytes_of(status);
    }
  }
  if (uid != 0) {
    ::setfsuid(0);
    ::setfsgid(static_cast<gid_t>(own_group));
  }
  std::map<dev_t, int64_t> bytes;
  for (const auto& [file, size] : files) bytes[file.first] += size;
  return bytes;
}

}  // namespace

DiskMeter::DiskMeter(size_t limit, const std::vector<Folder>& folders, uid_t uid)
    : limit_(static_cast<int64_t>(limit)), uid_(uid), next_measure_(Clock::now() + kShortestPeriod) {
  for (const Folder& folder : folders) {
    struct stat status = {};
    if (::stat(folder.path.c_str(), &status) == 0)
      areas_.push_back({folder, status.st_dev, {}, disk_of(folder.path).free_bytes});
  }
  for (Area& area : areas_) {
    walk(area, [&](const std::string& path, const struct stat& status) {
      area.at_start.bytes += bytes_at_start_[path] = bytes_of(status);
      ++area.at_start.files;
    });
  }
}

void DiskMeter::walk(const Area& area, const Visitor& visit) const {
  for (std::vector<std::string> folders{area.folder.path}; !folders.empty();) {
    const std::string folder = std::move(folders.back());
    folders.pop_back();
    const bool is_shared = area.folder.is_shared && folder == area.folder.path;
    // The jail may have closed a folder, even to itself.
    if (!is_shared && ::access(folder.c_str(), R_OK | X_OK) != 0 && errno == EACCES) ::chmod(folder.c_str(), S_IRWXU);
    for (std::string& path : paths_in(folder)) {
      struct stat status = {};
      if (::lstat(path.c_str(), &status) != 0 || (is_shared && status.st_uid != uid_)) continue;
      const auto is_this = [&](const Area& other) { return other.folder.path == path; };
      if (S_ISDIR(status.st_mode) &&
          (status.st_dev != area.device || std::any_of(areas_.begin(), areas_.end(), is_this)))
        continue;
      visit(path, status);
      if (S_ISDIR(status.st_mode)) folders.push_back(std::move(path));
    }
  }
}

std::optional<size_t> DiskMeter::largest_file() const {
  const Disk disk = areas_.empty() ? Disk() : disk_of(areas_.front().folder.path);
  if (disk.free_bytes >= kRoomBetweenLooks) return std::nullopt;
  return static_cast<size_t>(std::max(disk.free_bytes / 2, disk.always_allowed) / 8 * 9);  // Just over the limit.
}

bool DiskMeter::is_due() const {
  return Clock::now() >= next_measure_ || std::any_of(areas_.begin(), areas_.end(), [&](const Area& area) {
           const int64_t free_bytes = disk_of(area.folder.path).free_bytes;
           return area.last_free_bytes - free_bytes > std::min(limit_, free_bytes) / 8;
         });
}

// A jail that has added more than is now free has taken half of the room. Under that rule, many jails together cannot
// fill a disk either.
std::optional<size_t> DiskMeter::measure(const std::vector<pid_t>& processes) {
  const Clock::time_point start = Clock::now();
  std::map<dev_t, int64_t> deleted = deleted_bytes(processes, uid_);
  std::map<dev_t, Amount> added;
  int64_t total = 0;
  for (const Area& area : areas_) {
    Amount now;
    walk(area, [&](const std::string& /*path*/, const struct stat& status) {
      now.bytes += bytes_of(status);
      ++now.files;
    });
    const int64_t bytes = now.bytes - area.at_start.bytes + std::exchange(deleted[area.device], 0);
    added[area.device].bytes += bytes;
    added[area.device].files += now.files - area.at_start.files;
    total += bytes;
  }
  next_measure_ = Clock::now() + std::max<Clock::duration>((Clock::now() - start) * kIdleShare, kShortestPeriod);
  int64_t passed = total > limit_ ? limit_ : INT64_MAX;
  for (Area& area : areas_) {
    const Disk disk = disk_of(area.folder.path);
    const Amount& own = added[area.device];
    area.last_free_bytes = disk.free_bytes;
    if (own.bytes > std::max(disk.free_bytes, disk.always_allowed))
      passed = std::min(passed, std::max((own.bytes + disk.free_bytes) / 2, disk.always_allowed));
    if (own.files > std::max(disk.free_files, kLeastFilesAllowed)) passed = std::min(passed, own.bytes);
  }
  return passed < INT64_MAX ? std::optional(static_cast<size_t>(passed)) : std::nullopt;
}

void DiskMeter::delete_excess(size_t limit) const {
  struct File {
    int64_t growth_if_large;
    std::pair<time_t, long> changed;
    int64_t bytes;
    std::string path;
  };
  const auto little = static_cast<int64_t>(limit / 16);
  std::vector<File> files;
  int64_t added = 0;
  for (const Area& area : areas_) {
    added -= area.at_start.bytes;
    walk(area, [&](const std::string& path, const struct stat& status) {
      const int64_t bytes = bytes_of(status);
      added += bytes;
      const auto earlier = bytes_at_start_.find(path);
      const int64_t growth = bytes - (earlier != bytes_at_start_.end() ? earlier->second : 0);
      if (growth > 0)
        files.push_back({growth > little ? growth : 0, {status.st_ctim.tv_sec, status.st_ctim.tv_nsec}, bytes, path});
    });
  }
  std::sort(files.begin(), files.end(), [](const File& a, const File& b) {
    return std::tie(a.growth_if_large, a.changed, a.path) > std::tie(b.growth_if_large, b.changed, b.path);
  });
  for (const File& file : files) {
    if (added > little && std::remove(file.path.c_str()) == 0) added -= file.bytes;
  }
}

}  // namespace opsmith::sandbox::keeper
