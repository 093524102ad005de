#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"

namespace opsmith::sandbox {

inline constexpr size_t kMaxOperatorFileBytes = 16 * base::kMiB;
inline constexpr size_t kMaxCases = 10'000;

class OperatorFormat;

struct CaseLine {
  size_t number = 0;
  std::string text;
};

/// A benchmark task, in one of the formats of format.hpp.
struct Operator {
  int id = 0;
  std::string name;    ///< The file's stem, such as "3_Add", or the folder's name.
  fs::path file;       ///< The `.py` or the definition. Absolute.
  fs::path case_file;  ///< A numbered operator may have none.

  const OperatorFormat& format() const;
  /// What stands for it in its level's folder: its own folder if it has one, or else its file.
  fs::path entry() const;
  /// The name without its number.
  std::string bare_name() const;

  /// Those two files, and the modules beside them that it imports.
  std::vector<fs::path> files() const;
  /// Without blank ones, whatever the file's encoding and line ends.
  std::vector<CaseLine> case_lines() const;
  /// What a jail needs to run it: its folder, since it may import a sibling, and its files, which may be links.
  std::vector<fs::path> sources() const;
  /// Changes when the content of one of those files does.
  std::string fingerprint() const;
};

/// Whether it is named as a benchmark's levels are, such as `level1`.
bool is_level_folder(const fs::path& folder);

/// Any `.py`, a definition, or a folder with one. The id is 0 if its name has none.
Operator open_operator(const fs::path& path);
Operator open_definition(const fs::path& definition, const fs::path& workload);

}  // namespace opsmith::sandbox
