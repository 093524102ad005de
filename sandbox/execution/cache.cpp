#include "sandbox/execution/cache.hpp"

#include <fcntl.h>

#include <algorithm>
#include <set>
#include <vector>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace opsmith::sandbox {
namespace {

size_t bytes_under(const fs::path& folder) {
  size_t bytes = 0;
  std::error_code vanished;
  for (fs::recursive_directory_iterator entry(folder, vanished), end; entry != end; entry.increment(vanished)) {
    const auto size = entry->file_size(vanished);
    if (!vanished) bytes += size;
  }
  return bytes;
}

// After a power cut, an entry that has its name must have its content too.
void flush_files(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!fs::is_regular_file(entry.symlink_status())) continue;
    const base::Fd file(::open(entry.path().c_str(), O_RDONLY | O_CLOEXEC));
    if (!file || ::fdatasync(file.get()) != 0) base::throw_errno("write", entry.path().native());
  }
}

}  // namespace

fs::path cache_root() {
  fs::path root = base::environment_variable("OPSMITH_CACHE");
  if (root.empty()) {
    const fs::path shared = base::environment_variable("XDG_CACHE_HOME");
    const fs::path home = base::environment_variable("HOME");
    if (shared.empty() && home.empty()) throw base::Error("HOME is not set; set OPSMITH_CACHE to a folder for caches");
    root = (shared.empty() ? home / ".cache" : shared) / "opsmith";
  }
  std::error_code reported_below;
  fs::create_directories(root, reported_below);
  if (!fs::is_directory(root, reported_below) || ::access(root.c_str(), W_OK) != 0) {
    throw base::Error("cannot write to the cache {}; set OPSMITH_CACHE to a folder of yours", root.native());
  }
  return fs::canonical(root);
}

std::string digest_of_sources(const fs::path& folder) {
  std::string sum;
  for (const fs::path& file : std::set<fs::path>(fs::recursive_directory_iterator(folder), {})) {
    if (fs::is_regular_file(file) && file.extension() != ".so" && file.extension() != ".pyc") {
      sum = base::digest({sum, file.native(), base::read_file(file)});
    }
  }
  return sum;
}

Cache::Entry Cache::get(const std::string& key, const std::stop_token& stop,
                        const std::function<void(const fs::path&)>& make) const {
  Entry entry{folder_ / key, base::FileLock::acquire(lock_path(key, "use"), stop, base::FileLock::Mode::shared)};
  if (!fs::exists(entry.path)) {
    const auto making = base::FileLock::acquire(lock_path(key, "make"), stop);
    if (!fs::exists(entry.path)) {
      const base::ScratchDir partial(folder_, key + ".partial-");
      const int64_t started_ms = base::now_ms();
      make(partial.path());
      base::log(base::LogLevel::debug, "cache miss: made {} in {} ms", entry.path.native(),
                base::now_ms() - started_ms);
      flush_files(partial.path());
      fs::rename(partial.path(), entry.path);
      bytes_until_measuring_ -= static_cast<int64_t>(bytes_under(entry.path));
      if (bytes_until_measuring_ <= 0) evict_least_recently_used();
    }
  }
  fs::last_write_time(entry.path, fs::file_time_type::clock::now());
  return entry;
}

// Keys share locks by their first digits, so that lock files do not pile up.
fs::path Cache::lock_path(const std::string& key, const char* purpose) const {
  return folder_ / ".locks" / fmt::format("{}.{}", key.substr(0, 3), purpose);
}

// Measuring thousands of entries takes longer than a small build.
void Cache::evict_least_recently_used() const {
  bytes_until_measuring_ = static_cast<int64_t>(cap_bytes_ / 100);
  std::vector<std::tuple<fs::file_time_type, fs::path, size_t>> entries;
  size_t total = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    std::error_code vanished;
    if (entry.path().filename() == ".locks") continue;
    total += std::get<2>(entries.emplace_back(entry.last_write_time(vanished), entry.path(), bytes_under(entry)));
  }
  std::sort(entries.begin(), entries.end());
  for (const auto& [time, path, bytes] : entries) {
    if (total <= cap_bytes_) return;
    if (const auto unused = base::FileLock::try_acquire(lock_path(path.filename(), "use"))) {
      // Renamed first, so that a half-removed entry is never taken for a whole one.
      const fs::path evicted = path.native() + ".evicted";
      std::error_code vanished;
      fs::rename(path, evicted, vanished);
      base::remove_tree(evicted);
      base::log(base::LogLevel::debug, "cache is full: evicted {}, of {} KiB", path.native(), bytes / base::kKiB);
      total -= bytes;
    }
  }
}

}  // namespace opsmith::sandbox
