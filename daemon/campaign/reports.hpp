#pragma once

#include "base/json.hpp"
#include "daemon/campaign/board.hpp"

namespace opsmith::daemon {

inline constexpr const char* kResultsFile = "results.json";
inline constexpr const char* kBatchReportFile = "batch_report.md";
inline constexpr const char* kFinalReportFile = "final_batch_report.md";
inline constexpr const char* kReportFile = "report.html";

/// The content of results.json.
OrderedJson results_json(const Plan& plan, const Board& board);

/// What the hub shows of a campaign: the totals of this run's operators, and those that are running.
Json glance_json(const Plan& plan, const Board& board);

void write_reports(const Plan& plan, const Board& board);

}  // namespace opsmith::daemon
