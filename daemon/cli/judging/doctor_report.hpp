#pragma once

#include <functional>
#include <string>
#include <vector>

namespace opsmith::daemon {

/// The checks of `opsmith doctor`: printed as they end, or all together as JSON.
class DoctorReport {
 public:
  explicit DoctorReport(bool as_json) : as_json_(as_json) {}

  /// `examine` returns what it found, or throws what is wrong. Returns whether the check passed.
  bool check(const std::string& name, const std::string& advice, const std::function<std::string()>& examine);
  void warn(const std::string& name, const std::string& detail, const std::string& advice);
  /// Returns the exit status.
  int finish(const std::string& backend) const;

 private:
  struct Check {
    std::string name;
    std::string status;
    std::string detail;
    std::string advice;
  };

  void add(Check check);

  bool as_json_;
  bool failed_ = false;
  std::vector<Check> checks_;
};

}  // namespace opsmith::daemon
