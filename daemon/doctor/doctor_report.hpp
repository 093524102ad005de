#pragma once

#include <functional>
#include <string>
#include <vector>

namespace opsmith::daemon {

/// The checks of `opsmith doctor`.
class DoctorReport {
 public:
  struct Check {
    std::string name;
    std::string status;
    std::string detail;
    std::string advice;
  };

  /// Unless it is empty, `on_check` gets each as it ends.
  explicit DoctorReport(std::function<void(const Check&)> on_check) : on_check_(std::move(on_check)) {}

  /// `examine` returns what it found, or throws what is wrong. Returns whether the check passed.
  bool check(const std::string& name, const std::string& advice, const std::function<std::string()>& examine);
  void warn(const std::string& name, const std::string& detail, const std::string& advice);
  bool has_failed() const { return failed_; }
  std::string json(const std::string& backend) const;

 private:
  void add(Check check);

  std::function<void(const Check&)> on_check_;
  bool failed_ = false;
  std::vector<Check> checks_;
};

}  // namespace opsmith::daemon
