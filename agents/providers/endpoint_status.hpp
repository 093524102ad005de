#pragma once

#include <cstdint>
#include <string>

namespace opsmith::agents {

/// What may be shown of an endpoint.
struct EndpointStatus {
  std::string name;
  std::string model;
  std::string fault;  ///< Empty while it works.
  int64_t retry_at_ms = 0;
  int in_flight = 0;
  int limit = 0;  ///< 0 is none.
};

}  // namespace opsmith::agents
