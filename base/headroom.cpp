#include "base/headroom.hpp"

#include <sys/statvfs.h>

#include <algorithm>
#include <fstream>
#include <sstream>

namespace opsmith::base {
namespace {

/// The number after `label` at the start of a line; with no label, the file's first word.
std::optional<size_t> figure_in(const fs::path& file, const std::string& label = "") {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    size_t figure = 0;
    if (line.starts_with(label) && std::istringstream(line.substr(label.size())) >> figure) return figure;
  }
  return std::nullopt;
}

size_t room_in_cgroup(const fs::path& group, const char* limit_file, const char* usage_file, const char* cache_label) {
  const std::optional<size_t> limit = figure_in(group / limit_file);
  if (!limit) return SIZE_MAX;
  const size_t usage = figure_in(group / usage_file).value_or(0);
  const size_t firm = usage - std::min(usage, figure_in(group / "memory.stat", cache_label).value_or(0));
  return *limit - std::min(*limit, firm);
}

}  // namespace

size_t available_memory(const fs::path& root) {
  const std::optional<size_t> kib = figure_in(root / "proc/meminfo", "MemAvailable:");
  const fs::path groups = root / "sys/fs/cgroup";
  return std::min(
      {kib ? *kib * kKiB : SIZE_MAX, room_in_cgroup(groups, "memory.max", "memory.current", "inactive_file "),
       room_in_cgroup(groups / "memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file ")});
}

DiskState disk_state(const fs::path& folder) {
  constexpr size_t kFewestInodes = 64;
  struct statvfs disk = {};
  if (::statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0) return DiskState::roomy;
  const size_t free = disk.f_bavail * disk.f_frsize;
  if (free < 16 * kMiB || (disk.f_files > 0 && disk.f_favail < kFewestInodes)) return DiskState::full;
  return free < std::clamp<size_t>(disk.f_blocks * disk.f_frsize / 20, 32 * kMiB, kGiB) ? DiskState::low
                                                                                        : DiskState::roomy;
}

}  // namespace opsmith::base
