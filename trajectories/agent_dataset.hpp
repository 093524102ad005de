#pragma once

#include <map>
#include <string>

#include "trajectories/recording.hpp"
#include "trajectories/sample.hpp"

namespace opsmith::trajectories {

/// The file `{"messages": [...]}`, as Python's `json.dump(indent=2, ensure_ascii=False)` would write it.
std::string agent_dataset_text(const Sample& sample);

/// An attempt's agent_dataset files by name, redacted: `<operator>_aug00.json`, and one for each further sample.
/// Requests that started after `until_ms` are left out.
std::map<std::string, std::string> agent_dataset_files(Recording& recording, int64_t attempt,
                                                       const std::string& operator_name, int64_t until_ms = INT64_MAX);

/// Whether a file has one of the names that those may take.
bool is_agent_dataset_file_of(const std::string& file_name, const std::string& operator_name);

}  // namespace opsmith::trajectories
