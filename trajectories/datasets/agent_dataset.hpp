#pragma once

#include <string>

#include "trajectories/samples/sample.hpp"

namespace opsmith::trajectories {

/// The file `{"messages": [...]}`, as Python's `json.dump(indent=2, ensure_ascii=False)` would write it.
std::string agent_dataset_text(const TrainingSample& sample);

/// `<operator>_aug00.json` for the main sample, and with its suffix for each further one.
std::string agent_dataset_name(const std::string& operator_name, const TrainingSample& sample);

/// Whether a file has one of the names that those may take.
bool is_agent_dataset_file_of(const std::string& file_name, const std::string& operator_name);

}  // namespace opsmith::trajectories
