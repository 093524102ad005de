#pragma once

#include <map>
#include <string>

namespace opsmith::agents {

/// Names are in lower case.
using Headers = std::map<std::string, std::string>;

inline std::string header(const Headers& headers, const std::string& name) {
  const auto found = headers.find(name);
  return found != headers.end() ? found->second : "";
}

}  // namespace opsmith::agents
