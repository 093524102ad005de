#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "trajectories/wire/protocol.hpp"

namespace opsmith::agents {

/// How a campaign has its model draw tokens, whatever its agents ask for.
class Sampling {
 public:
  static std::vector<std::string> names();
  /// The sampling settings that a request has, as a JSON object. Empty if it has none.
  static std::string in_request(const Json& request);

  /// Throws an Error that starts with `source` if there is no such setting, or the value is not one of its own.
  void set(const std::string& name, double value, const std::string& source);
  /// Throws an Error if that protocol lacks one of the settings.
  void require_support(trajectories::Protocol protocol) const;

  bool empty() const { return values_.empty(); }
  /// The members to put in a request.
  Json as_json() const;

 private:
  std::map<std::string, double> values_;
};

}  // namespace opsmith::agents
