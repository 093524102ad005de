#pragma once

#include "daemon/api/catalog.hpp"

namespace opsmith::daemon {

struct RewardService;

/// In Prometheus's text format.
std::string metrics_text(const Catalog::Snapshot& snapshot, const RewardService* rewards);

}  // namespace opsmith::daemon
