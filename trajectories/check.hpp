#pragma once

#include <map>
#include <set>

#include "base/json.hpp"
#include "trajectories/dataset_file.hpp"

namespace opsmith::trajectories {

/// The old checker's rules that say nothing of a sample's worth, unless it came from the old profile.
struct CheckOptions {
  bool one_sub_agent = false;
  bool success_phrase = false;
  Json eval_report;  ///< Null for none.
};

struct Checked {
  fs::path file;
  size_t number = 0;
  std::vector<Finding> findings;
  bool needs_review = false;  ///< It, or another of its run, has a warning.

  bool passed() const;
  /// The file, and the line if it has several samples.
  std::string place() const;
};

/// Checks one run's samples, which stand or fall together.
class GroupCheck {
 public:
  explicit GroupCheck(const CheckOptions& options) : options_(options) {}

  /// `checked` has what is already known to be wrong. There is no sample if it is no trajectory.
  void add(Checked checked, const Sample* sample);
  std::vector<Checked> finish();

 private:
  void apply_old_profiles_rules();
  std::string fault_in_evaluation() const;

  const CheckOptions& options_;
  std::vector<Checked> members_;
  size_t sub_agents_ = 0;
  bool has_trajectory_ = false;
  bool main_claims_success_ = false;
  bool sub_agent_claims_success_ = false;
};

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

/// What a set of trajectories is made of.
class Statistics {
 public:
  void add(const Sample& sample);

  OrderedJson json() const;
  std::string text() const;

 private:
  /// How often each value occurs.
  using Tally = std::map<size_t, size_t>;

  size_t samples_ = 0;
  size_t replies_ = 0;
  size_t reasoned_ = 0;
  Tally messages_;
  Tally tokens_;
  std::map<std::string, size_t> calls_;
};

}  // namespace opsmith::trajectories
