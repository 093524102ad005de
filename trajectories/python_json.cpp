#include "trajectories/python_json.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace opsmith::trajectories {

std::string python_json(const Json& value) {
  if (value.is_number_float()) {
    // fmt chooses the digits and the exponent form as Python does, but leaves out a whole number's ".0".
    const std::string text = fmt::format("{}", value.get<double>());
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  }
  if (!value.is_structured()) return base::dump(value);
  std::vector<std::string> parts;
  for (const auto& [key, item] : value.items()) {
    parts.push_back((value.is_object() ? base::dump(Json(key)) + ": " : "") + python_json(item));
  }
  return (value.is_object() ? "{" : "[") + base::join(parts, ", ") + (value.is_object() ? "}" : "]");
}

}  // namespace opsmith::trajectories
