#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/headroom.hpp"
#include "base/time.hpp"

namespace opsmith::daemon {

/// Unwinds an attempt whose work a full disk may have spoiled. It goes on when there is room.
struct OutOfDisk : base::Stopped {};

/// The disks that a campaign writes to. Safe across threads.
class DiskWatch {
 public:
  explicit DiskWatch(std::vector<fs::path> folders) : folders_(std::move(folders)) {}

  /// Why no attempt should start now, or empty.
  std::string look() {
    std::string trouble;
    for (const fs::path& folder : folders_) {
      const base::DiskState state = base::disk_state(folder);
      if (state == base::DiskState::roomy) continue;
      if (state == base::DiskState::full) last_full_ms_ = base::now_ms();
      trouble = fmt::format("the disk of {} is {}; the campaign goes on when there is room", folder.native(),
                            state == base::DiskState::full ? "full" : "nearly full");
    }
    return trouble;
  }

  bool has_been_full_since(int64_t ms) {
    look();
    return last_full_ms_ >= ms;
  }
  bool is_full() { return has_been_full_since(base::now_ms()); }

 private:
  std::vector<fs::path> folders_;
  std::atomic<int64_t> last_full_ms_ = 0;
};

}  // namespace opsmith::daemon
