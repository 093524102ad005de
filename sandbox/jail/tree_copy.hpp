#pragma once

#include <sys/stat.h>

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"

namespace opsmith::sandbox {

/// Files and trees that other users cannot reach, repeated below a root under their whole paths, where they can.
/// A file is a hard link where that is possible and safe. The originals keep their content and their permissions.
class TreeCopy {
 public:
  enum class Content {
    data,
    /// Installed software, whose scripts name their own prefix, and whose prefix may hold other things.
    software
  };

  /// `hidden` is left out of the trees that hold it.
  TreeCopy(fs::path root, Content content, const std::vector<fs::path>& hidden);

  const fs::path& root() const { return root_; }
  /// Leaves these out too, from now on.
  void hide(const std::vector<fs::path>& paths);
  /// Makes the copies, or brings those of an earlier process up to date.
  void add(const std::vector<fs::path>& paths);
  bool has(const fs::path& path) const;
  /// With each added path, and each path under one, replaced by its copy's.
  std::string translate(std::string_view text) const;

 private:
  fs::path place_of(const fs::path& path) const { return root_ / path.relative_path(); }
  bool lies_in_copy_of(const std::set<fs::path>& trees, const fs::path& path) const;
  fs::path copy_way_to(const fs::path& path) const;
  void copy_entry(const fs::path& from);
  void copy_folder(const fs::path& from);
  bool copy_link(const fs::path& from) const;
  void copy_regular_file(const fs::path& from, const struct stat& status) const;
  bool copy_translated(const fs::path& from, const struct stat& status) const;

  fs::path root_;
  Content content_;
  std::set<fs::path> hidden_;
  std::set<fs::path> left_out_;  ///< Those, and what was passed over as no part of the software.
  std::set<fs::path> added_;
};

/// Whether it exists, and other users cannot read it or pass through to it.
bool is_closed_to_others(const fs::path& path);

}  // namespace opsmith::sandbox
