#pragma once

#include "daemon/store/campaign_status.hpp"

namespace opsmith::daemon {

/// The old script's two reports, with its headings and columns, filled from verdicts.
std::string batch_report(const Plan& plan, const CampaignStatus& status);
std::string final_batch_report(const Plan& plan, const CampaignStatus& status);

}  // namespace opsmith::daemon
