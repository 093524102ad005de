#pragma once

#include "daemon/service/service_status.hpp"

// Lines that are safe for a terminal.
namespace opsmith::daemon {

std::string campaign_text(const CampaignListing& campaign);
std::string devices_text(const std::vector<DeviceStatus>& devices);
/// For example "3 of 10 passed, 1 failed, 6 pending".
std::string totals_text(const Totals& totals);
/// A line for the run's checks, and one if a file cannot be written.
std::string run_text(const RunInfo& run, const Totals& totals, const char* indent);

}  // namespace opsmith::daemon
