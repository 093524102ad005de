#pragma once

#include "base/json.hpp"

namespace opsmith::daemon {

/// What pages show of a results.json, without its verdicts. openapi.json has the shapes.
struct Overview {
  explicit Overview(const Json& results);

  /// With what its coordinator knows, if one does, and the coordinator's devices.
  Json campaign(const Json& in_coordinator = {}, const Json& devices = {}) const;

  Json head;
  Json rows = Json::array();
  std::string common_error;  ///< Empty unless many operators have failed alike.
  double mean_seconds = 0;
};

}  // namespace opsmith::daemon
