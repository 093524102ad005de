#pragma once

#include "base/files.hpp"
#include "base/json.hpp"
#include "trajectories/samples/rules.hpp"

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
  void add(Checked checked, const TrainingSample* sample);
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

}  // namespace opsmith::trajectories
