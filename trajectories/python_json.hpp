#pragma once

#include <string>

#include "base/json.hpp"

namespace opsmith::trajectories {

/// The text of Python's `json.dumps(value, ensure_ascii=False, sort_keys=True)`, which is how the dataset spells
/// tool arguments. A model trained on it learns the spelling too.
std::string python_json(const Json& value);

}  // namespace opsmith::trajectories
