#pragma once

#include <map>
#include <string>

#include "trajectories/recording.hpp"

namespace opsmith::trajectories {

/// An attempt's agent_dataset files by name: `<operator>_aug00.json`, and one for each sub-agent.
/// Requests that started after `until_ms` are left out.
std::map<std::string, std::string> agent_dataset_files(Recording& recording, int64_t attempt,
                                                       const std::string& operator_name, int64_t until_ms = INT64_MAX);

/// Whether a file has one of the names that those may take.
bool is_agent_dataset_file_of(const std::string& file_name, const std::string& operator_name);

}  // namespace opsmith::trajectories
