#pragma once

#include <string>

#include "base/json.hpp"
#include "daemon/campaign/board.hpp"

namespace opsmith::daemon {

/// One self-contained page, without scripts, that reloads itself.
std::string render_status_page(const Plan& plan, const Board& board, const Json& hub_status);

}  // namespace opsmith::daemon
