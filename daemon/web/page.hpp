#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"
#include "daemon/store/campaign_status.hpp"

namespace opsmith::daemon {

/// The status page, whole. It asks the API beside it for its facts.
std::string live_page();
/// The same page with a status inside it. Unless they are null, `comparison` is a Comparison's JSON, and `workloads`
/// has a table for each operator.
std::string report_page(const CampaignStatus& status, const Json& comparison = {}, const Json& workloads = {});
std::string_view openapi_document();

}  // namespace opsmith::daemon
