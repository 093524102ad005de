#pragma once

#include <map>
#include <string>

namespace opsmith::agents {

/// Names are in lower case.
using Headers = std::map<std::string, std::string>;

/// How to reach a server.
struct Route {
  std::string proxy;
  std::string fallback_proxy;  ///< For a host that is neither this machine nor in `no_proxy`.
  std::string no_proxy;
  std::string ca_file;
  std::string ca_folder;
};

inline std::string header(const Headers& headers, const std::string& name) {
  const auto found = headers.find(name);
  return found != headers.end() ? found->second : "";
}

}  // namespace opsmith::agents
