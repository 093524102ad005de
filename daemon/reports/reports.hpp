#pragma once

#include <array>

#include "base/json.hpp"
#include "daemon/reports/batch_reports.hpp"
#include "daemon/store/campaign_status.hpp"

namespace opsmith::daemon {

inline constexpr const char* kResultsFile = "results.json";
inline constexpr const char* kBatchReportFile = "batch_report.md";
inline constexpr const char* kFinalReportFile = "final_batch_report.md";
inline constexpr const char* kReportFile = "report.html";

/// The content of results.json.
std::string results_text(const Plan& plan, const CampaignStatus& campaign_status);

struct ReportFile {
  const char* name;
  std::string (*text)(const Plan&, const CampaignStatus&);
};

inline constexpr std::array kReportFiles{ReportFile{kBatchReportFile, batch_report},
                                         ReportFile{kFinalReportFile, final_batch_report},
                                         ReportFile{kResultsFile, results_text}};

/// What the coordinator shows of a campaign: the totals of this run's operators, and those that are running.
Json summary_for_coordinator(const Plan& plan, const CampaignStatus& campaign_status);

void write_report_file(const ReportFile& report, const Plan& plan, const CampaignStatus& campaign_status);

}  // namespace opsmith::daemon
