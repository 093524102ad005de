#pragma once

#include <functional>

#include "trajectories/samples/check_report.hpp"
#include "trajectories/samples/statistics.hpp"

namespace opsmith::trajectories {

/// `opsmith check` over files and folders.
class DatasetChecker {
 public:
  /// `report_file` is where the caller will write the report, or empty. Unless it is empty, `on_checked` gets each
  /// sample's findings.
  DatasetChecker(CheckOptions options, fs::path report_file, std::function<void(const Checked&)> on_checked);

  void check(const fs::path& path);
  size_t checked() const { return report.passed() + report.failed(); }

  CheckReport report;
  Statistics statistics;
  size_t unchecked = 0;
  std::string first_unchecked;  ///< Where it is, and in which format.

 private:
  void check_files(const std::vector<fs::path>& files);
  void conclude(GroupCheck& group);

  CheckOptions options_;
  fs::path report_file_;
  std::function<void(const Checked&)> on_checked_;
};

}  // namespace opsmith::trajectories
