#pragma once

#include "daemon/service/service_status.hpp"

namespace opsmith::daemon {

/// A status in the shapes that the page and the API show, without its verdicts. openapi.json has the shapes.
struct Overview {
  explicit Overview(const CampaignStatus& status);

  /// With what its coordinator knows, if one does, and the coordinator's devices.
  Json campaign(const CampaignListing* listing = nullptr, const std::vector<DeviceStatus>& devices = {}) const;

  fs::path output;
  CampaignState state;
  RunInfo run;
  int64_t started_ms;
  Json summary;
  Json rows = Json::array();
  std::string revision;      ///< Changes when an operator does, but for the time that it has taken.
  std::string common_error;  ///< Empty unless many operators have failed alike.
  double mean_seconds = 0;
};

}  // namespace opsmith::daemon
