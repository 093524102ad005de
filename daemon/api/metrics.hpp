#pragma once

#include "daemon/api/catalog.hpp"

namespace opsmith::daemon {

/// In Prometheus's text format.
std::string metrics_text(const Catalog::Snapshot& snapshot);

}  // namespace opsmith::daemon
