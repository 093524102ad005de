#pragma once

#include <string>

#include "base/json.hpp"

namespace opsmith::daemon {

// What hubs answer, in lines that are safe for a terminal.
std::string campaign_text(const Json& campaign);
std::string devices_text(const Json& devices);
/// For example "3 of 10 passed, 1 failed, 6 pending".
std::string summary_text(const Json& summary);

}  // namespace opsmith::daemon
