#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace opsmith::trajectories {

/// What a file's name, such as `3_Add__sub_Explore_aug02.json`, says.
struct SampleName {
  std::string operator_name;
  std::string run;     ///< The operator's name, and what tells one of its runs from another.
  std::string suffix;  ///< The rest: which thread and part.
  std::string variant;

  explicit SampleName(const fs::path& file);
  bool is_sub_agent() const { return suffix.starts_with("__sub"); }
};

/// Visits the training files at or under `path`, one run's at a time and in a fixed order. A campaign's output folder
/// is visited as itself. Reports and manifests are passed over.
void for_each_group(const fs::path& path, const std::function<void(const std::vector<fs::path>&)>& visit);

bool is_output_folder(const fs::path& path);

}  // namespace opsmith::trajectories
