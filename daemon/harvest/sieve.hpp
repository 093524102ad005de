#pragma once

#include <map>
#include <set>
#include <unordered_set>

#include "trajectories/formats/format.hpp"

namespace opsmith::daemon {

/// What an export takes. What is empty, or 0, is no limit.
struct Filter {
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
  int64_t min_tokens = 0;
  int64_t max_tokens = 0;
  int64_t min_messages = 0;
  int64_t max_messages = 0;
  bool takes_scripted = false;
  bool takes_unfinished = false;
  bool takes_stale = false;
  std::set<std::string> excluded_benchmarks;  ///< In lower case.
  std::set<std::string> excluded_families;
  double validation_share = 0;
};

/// What operators share that are one and the same: "3_Add", "Add" and "aclnnAdd" give "add".
std::string family_of(const std::string& operator_name);

bool is_scripted(const std::string& model);

/// Decides what goes into an export, and counts what does not.
class Sieve {
 public:
  explicit Sieve(Filter filter) : filter_(std::move(filter)) {}

  /// Each of these says why not, or is empty.
  std::string against_origin(const trajectories::Provenance& origin);
  std::string against_verdict(const trajectories::Provenance& origin, bool is_from_a_set) const;
  std::string against_model(const std::string& model) const;
  std::string against_length(size_t bytes, size_t messages = 0) const;
  /// Remembers these texts.
  std::string against_repeating(const std::vector<std::string_view>& texts);

  /// Counts what has a reason to be left out.
  bool passes(const std::string& reason_against, size_t count = 1);
  /// All of one family go the same way, in every export.
  trajectories::Placing place(const std::string& operator_name) const;

  const Filter& filter() const { return filter_; }
  const std::map<std::string, size_t>& left_out() const { return left_out_; }
  /// The names of the benchmarks that were met.
  const std::set<std::string>& benchmarks() const { return benchmarks_; }

 private:
  std::string against_what_was_checked(const trajectories::Provenance& origin) const;

  Filter filter_;
  std::unordered_set<size_t> seen_;
  std::map<std::string, size_t> left_out_;
  std::set<std::string> benchmarks_;
};

}  // namespace opsmith::daemon
