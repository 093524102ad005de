#pragma once

#include <map>
#include <set>
#include <unordered_set>

#include "trajectories/export/format.hpp"

namespace opsmith::daemon {

/// What an export takes. What is empty, or 0, is no limit.
struct ExportCriteria {
  std::set<std::string> statuses{"PASSED"};
  bool statuses_were_given = false;  ///< If not, a training set that has no verdicts is taken as it is.
  std::string backend;
  std::string checks;
  std::set<std::string> socs;  ///< In lower case.
  int min_cases = 0;
  std::optional<int> max_skipped;
  std::optional<int> max_hazards;
  std::vector<std::string> models;  ///< Patterns, as for files.
  double min_speedup = 0;
  double max_times_floor = 0;
  int64_t min_tokens = 0;
  int64_t max_tokens = 0;
  int64_t min_messages = 0;
  int64_t max_messages = 0;
  bool takes_scripted = false;
  bool takes_unfinished = false;
  bool takes_stale = false;
  bool takes_given = false;                   ///< The user's own kernels, which are no model's work to learn from.
  std::set<std::string> excluded_benchmarks;  ///< In lower case.
  std::set<std::string> excluded_families;
  double validation_share = 0;
};

/// What operators share that are one and the same: "3_Add", "Add" and "aclnnAdd" give "add".
std::string family_of(const std::string& operator_name);

bool is_scripted(const std::string& model);

/// Decides what goes into an export, and counts what does not.
class ExportFilter {
 public:
  explicit ExportFilter(ExportCriteria criteria) : criteria_(std::move(criteria)) {}

  /// Each of these says why not, or is empty.
  std::string reject_by_origin(const trajectories::Provenance& origin);
  std::string reject_by_verdict(const trajectories::Provenance& origin, bool is_from_a_set) const;
  std::string reject_by_model(const std::string& model) const;
  std::string reject_by_length(size_t bytes, size_t messages = 0) const;
  /// Remembers these texts.
  std::string reject_duplicate(const std::vector<std::string_view>& texts);

  /// Counts what has a reason to be left out.
  bool passes(const std::string& rejection, size_t count = 1);
  /// All of one family go the same way, in every export.
  trajectories::Placement place(const std::string& operator_name) const;

  const ExportCriteria& criteria() const { return criteria_; }
  const std::map<std::string, size_t>& left_out() const { return left_out_; }
  /// The names of the benchmarks that were met.
  const std::set<std::string>& benchmarks() const { return benchmarks_; }

 private:
  std::string reject_by_checks(const trajectories::Provenance& origin) const;
  std::string reject_by_speed(const trajectories::Provenance& origin) const;

  ExportCriteria criteria_;
  std::unordered_set<size_t> seen_;
  std::map<std::string, size_t> left_out_;
  std::set<std::string> benchmarks_;
};

}  // namespace opsmith::daemon
