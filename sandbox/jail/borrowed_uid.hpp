#pragma once

#include <sys/types.h>

#include <vector>

#include "base/files.hpp"

namespace opsmith::sandbox {

/// For root: a uid that no user and no other jail has, and the files that are lent to it until this is destroyed.
class BorrowedUid {
 public:
  BorrowedUid();
  BorrowedUid(const BorrowedUid&) = delete;
  BorrowedUid& operator=(const BorrowedUid&) = delete;
  /// Its processes must be gone by now.
  ~BorrowedUid();

  uid_t uid() const { return uid_; }
  /// Makes it the owner of a tree, which is closed to everyone else.
  void lend(const fs::path& folder);

 private:
  uid_t uid_ = 0;
  base::Fd claim_;
  std::vector<fs::path> lent_;
};

/// For a folder that may still be lent, since opsmith was killed. Does nothing to any other.
void take_back(const fs::path& folder);

/// Lets every user pass through the folders from `root` down to `path`, without listing them.
void open_way(const fs::path& root, const fs::path& path);
/// Lets every user read a tree.
void open_tree(const fs::path& path);
/// The first of `path`'s folders that other users cannot pass through, or `path` if they cannot read it; or nothing.
fs::path find_obstacle(const fs::path& path);

}  // namespace opsmith::sandbox
