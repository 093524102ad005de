#pragma once

#include <map>
#include <set>

#include "trajectories/samples/check.hpp"

namespace opsmith::trajectories {

/// The old checker's check_report.json.
class CheckReport {
 public:
  /// Without `keeps_entries`, it only counts.
  explicit CheckReport(bool keeps_entries) : keeps_entries_(keeps_entries) {}

  void add(const Checked& checked);

  size_t passed() const { return passed_; }
  size_t failed() const { return failed_; }
  size_t warned() const { return warned_; }
  /// How many samples broke each rule.
  const std::map<std::string, size_t>& by_rule() const { return by_rule_; }
  /// The operators, without their numbers, that are in more than one folder.
  std::map<std::string, std::set<std::string>> in_several_folders() const;
  std::string json(const OrderedJson& statistics = {}) const;

 private:
  bool keeps_entries_;
  size_t passed_ = 0;
  size_t failed_ = 0;
  size_t warned_ = 0;
  size_t to_review_ = 0;
  std::map<std::string, size_t> by_rule_;
  std::map<std::string, std::set<std::string>> folders_;
  std::set<std::string> failed_files_;
  std::vector<std::string> passed_entries_;
  std::vector<std::string> failed_entries_;
};

}  // namespace opsmith::trajectories
