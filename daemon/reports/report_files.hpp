#pragma once

#include <array>

#include "daemon/reports/batch_reports.hpp"
#include "daemon/reports/results_file.hpp"

namespace opsmith::daemon {

inline constexpr const char* kBatchReportFile = "batch_report.md";
inline constexpr const char* kFinalReportFile = "final_batch_report.md";
/// Written only when a run ends.
inline constexpr const char* kReportFile = "report.html";

/// A file that a run keeps current.
struct ReportFile {
  const char* name;
  std::string (*text)(const Plan&, const CampaignStatus&);

  void write(const Plan& plan, const CampaignStatus& status) const {
    base::write_atomically(plan.output / name, text(plan, status));
  }
};

/// results.json comes last, so that it can name the others' failures.
inline constexpr std::array kReportFiles{
    ReportFile{kBatchReportFile, batch_report},
    ReportFile{kFinalReportFile, final_batch_report},
    ReportFile{kResultsFile,
               [](const Plan&, const CampaignStatus& status) { return base::dump(results_json(status), 2) + '\n'; }},
};

}  // namespace opsmith::daemon
