#pragma once

#include <cstdint>
#include <string>

#include "base/files.hpp"

namespace opsmith::daemon {

/// Relative to the store's folder.
inline fs::path attempt_folder_name(const std::string& operator_name, int64_t attempt) {
  return "attempts/" + operator_name + '.' + std::to_string(attempt);
}

/// An attempt's folder while it is at work. Where jails cannot reach the store, it lies elsewhere for that time, with
/// a link in its place, and is moved into the store afterwards.
class AttemptFolder {
 public:
  /// Takes over what an earlier process left in either place. The two may be the same.
  AttemptFolder(fs::path in_store, fs::path at_work);
  AttemptFolder(const AttemptFolder&) = delete;
  AttemptFolder& operator=(const AttemptFolder&) = delete;
  /// If it cannot be moved, the link stays.
  ~AttemptFolder();

  const fs::path& path() const { return at_work_; }

 private:
  fs::path in_store_;
  fs::path at_work_;
};

}  // namespace opsmith::daemon
