#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"

namespace opsmith::skills {

/// How `value` departs from a JSON Schema. Knows the keywords for objects, arrays and strings that ours uses.
std::vector<std::string> check_schema(const Json& value, const Json& schema, const std::string& name);

}  // namespace opsmith::skills
