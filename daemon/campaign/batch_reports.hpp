#pragma once

#include "daemon/campaign/board.hpp"

namespace opsmith::daemon {

/// The old script's two reports, with its headings and columns, filled from verdicts.
std::string batch_report(const Plan& plan, const Board& board);
std::string final_batch_report(const Plan& plan, const Board& board);

}  // namespace opsmith::daemon
