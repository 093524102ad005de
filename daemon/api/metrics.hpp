#pragma once

#include "daemon/api/catalog.hpp"

namespace opsmith::daemon {

/// In Prometheus's text format.
std::string metrics_text(const Catalog::Look& look);

}  // namespace opsmith::daemon
