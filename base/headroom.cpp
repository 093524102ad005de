#include "base/headroom.hpp"

#include <sched.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <vector>

#include "base/text.hpp"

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

/// The folders of this process's cgroup and of those above it, for a controller of version 1 or, with none, version 2.
/// In a container the mount may start further down than the name says, so that only the top one exists.
std::vector<fs::path> cgroups_for(const std::string& controller, const fs::path& root) {
  std::vector<fs::path> groups{root / "sys/fs/cgroup" / controller};
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string line; std::getline(lines, line);) {
    const size_t start = line.find(':') + 1;  // "number:controllers:path"
    const size_t end = line.find(':', start);
    if (end == std::string::npos || std::ranges::count(split(line.substr(start, end - start), ','), controller) == 0)
      continue;
    for (const fs::path& part : fs::path(line.substr(end + 1)).relative_path()) groups.push_back(groups.back() / part);
  }
  return groups;
}

size_t machines_memory(const fs::path& root, const std::string& label) {
  const std::optional<size_t> kib = figure_in(root / "proc/meminfo", label);
  return kib ? *kib * kKiB : SIZE_MAX;
}

/// Rounded up. No quota is "max" or -1. In version 2, the period follows it in its file.
size_t cores_for_quota(const fs::path& quota_file, const fs::path& period_file = {}) {
  std::ifstream quotas(quota_file);
  int64_t quota = 0;
  int64_t period = 0;
  quotas >> quota;
  if (!(quotas >> period)) std::ifstream(period_file) >> period;
  return quota > 0 && period > 0 ? static_cast<size_t>((quota + period - 1) / period) : SIZE_MAX;
}

}  // namespace

size_t total_memory(const fs::path& root) {
  size_t least = machines_memory(root, "MemTotal:");
  for (const auto& [controller, file] : {std::pair{"", "memory.max"}, {"memory", "memory.limit_in_bytes"}}) {
    for (const fs::path& group : cgroups_for(controller, root))
      least = std::min(least, figure_in(group / file).value_or(SIZE_MAX));
  }
  return least;
}

size_t available_memory(const fs::path& root) {
  size_t least = machines_memory(root, "MemAvailable:");
  for (const fs::path& group : cgroups_for("", root))
    least = std::min(least, room_in_cgroup(group, "memory.max", "memory.current", "inactive_file "));
  for (const fs::path& group : cgroups_for("memory", root))
    least = std::min(least,
                     room_in_cgroup(group, "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file "));
  return least;
}

size_t usable_cores(const fs::path& root) {
  cpu_set_t allowed;
  auto least = static_cast<size_t>(
      ::sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : ::sysconf(_SC_NPROCESSORS_ONLN));
  for (const fs::path& group : cgroups_for("", root)) least = std::min(least, cores_for_quota(group / "cpu.max"));
  for (const fs::path& group : cgroups_for("cpu", root))
    least = std::min(least, cores_for_quota(group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"));
  return least;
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
