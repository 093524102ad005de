#pragma once

#include <atomic>
#include <functional>
#include <stop_token>
#include <string>

#include "base/files.hpp"

namespace opsmith::sandbox {

/// OPSMITH_CACHE, or `opsmith` in the user's cache folder. Creates it.
fs::path cache_root();

/// For keys: changes with the path or content of any source file under `folder`.
std::string digest_of_sources(const fs::path& folder);

/// Folders named by the digest of what they were made from. Safe across threads and processes.
class Cache {
 public:
  /// Is not evicted while it is held.
  struct Entry {
    fs::path path;
    base::FileLock in_use;
  };

  Cache(fs::path folder, size_t cap_bytes) : folder_(std::move(folder)), cap_bytes_(cap_bytes) {}

  /// On a miss, `make` fills an empty folder; if it throws, nothing is kept. Others who want the key wait for it.
  Entry get(const std::string& key, const std::stop_token& stop,
            const std::function<void(const fs::path&)>& make) const;

 private:
  fs::path lock_path(const std::string& key, const char* purpose) const;
  void evict_least_recently_used() const;

  fs::path folder_;
  size_t cap_bytes_;
  /// How much more this process may add before it measures the whole cache again.
  mutable std::atomic<int64_t> bytes_until_measuring_ = 0;
};

}  // namespace opsmith::sandbox
