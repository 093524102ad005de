#pragma once

#include <functional>

#include "base/files.hpp"
#include "trajectories/rules.hpp"

namespace opsmith::trajectories {

/// One entry of a training set's file.
struct Record {
  enum class Kind {
    trajectory,   ///< `{"messages": [...]}`, sparse or padded.
    instruction,  ///< A row of the AscendC dataset.
    unreadable,
  };

  Kind kind = Kind::unreadable;
  size_t number = 0;  ///< Its line, or its place in an array; 0 if it is the whole file.
  Sample sample;
  std::string row;                ///< An instruction's JSON.
  std::vector<Finding> findings;  ///< What is wrong with its form.
  std::string other_format;       ///< Set if it is unreadable only for being in a format that is not read.
};

/// Takes an object, an array of them, or one a line. A file that cannot be read gives an unreadable record.
void read_dataset_file(const fs::path& file, const std::function<void(Record&)>& visit);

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
