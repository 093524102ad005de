#pragma once

#include <string>

#include "base/json.hpp"

namespace opsmith::daemon {

// What coordinators answer, in lines that are safe for a terminal.
std::string campaign_text(const Json& campaign);
std::string devices_text(const Json& devices);
/// For example "3 of 10 passed, 1 failed, 6 pending".
std::string summary_text(const Json& summary);
/// Of a campaign or its results.json: a line for its checks, and one if a file cannot be written.
std::string checks_and_trouble_text(const Json& campaign, const char* indent);

}  // namespace opsmith::daemon
