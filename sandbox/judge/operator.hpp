#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"

namespace opsmith::sandbox {

/// A benchmark task: `<root>/level<N>/<id>_<Name>.py`, usually beside a `.json` of cases.
struct Operator {
  int id = 0;
  std::string name;  ///< The file's stem, such as "3_Add".
  fs::path file;     ///< Absolute.

  /// The `.py`, the `.json` if there is one, and the modules beside them that it imports.
  std::vector<fs::path> files() const;
  /// What a jail needs to run it: its folder, since it may import a neighbour, and its files, which may be links.
  std::vector<fs::path> sources() const;
  /// Changes when the content of one of those files does.
  std::string fingerprint() const;
};

/// Ascending by id, then by name. Files that are not named like operators are passed over.
std::vector<Operator> list_operators(const fs::path& level_folder);

/// Any `.py`; the id is 0 if its name has none.
Operator open_operator(const fs::path& file);

}  // namespace opsmith::sandbox
