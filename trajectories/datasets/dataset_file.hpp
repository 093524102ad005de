#pragma once

#include <functional>

#include "base/files.hpp"
#include "trajectories/samples/rules.hpp"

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
  TrainingSample sample;
  std::string row;                ///< An instruction's JSON.
  std::vector<Finding> findings;  ///< What is wrong with its form.
  std::string other_format;       ///< Set if it is unreadable only for being in a format that is not read.
};

/// Takes an object, an array of them, or one a line. A file that cannot be read gives an unreadable record.
void read_dataset_file(const fs::path& file, const std::function<void(Record&)>& visit);

}  // namespace opsmith::trajectories
