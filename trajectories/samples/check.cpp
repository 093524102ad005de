#include "trajectories/samples/check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "trajectories/datasets/dataset_folder.hpp"

namespace opsmith::trajectories {

bool Checked::passed() const {
  return std::ranges::all_of(findings, &Finding::is_warning);
}

std::string Checked::place() const {
  return number > 0 ? fmt::format("{}:{}", file.native(), number) : file.native();
}

void GroupCheck::add(Checked checked, const TrainingSample* sample) {
  const SampleName name(checked.file);
  if (name.is_sub_agent() && !base::contains(name.suffix, "__part")) ++sub_agents_;
  if (sample != nullptr) {
    has_trajectory_ = true;
    for (const auto& found : {find_faults(*sample), find_warnings(*sample)})
      checked.findings.insert(checked.findings.end(), found.begin(), found.end());
    const bool claims = options_.success_phrase && claims_success(*sample);
    main_claims_success_ |= claims && !name.is_sub_agent();
    sub_agent_claims_success_ |= claims && name.is_sub_agent() && !admits_failure(*sample);
  }
  members_.push_back(std::move(checked));
}

std::string GroupCheck::fault_in_evaluation() const {
  const std::string run = SampleName(members_[0].file).run;
  const Json& entry = base::member(base::member(options_.eval_report, "ops"), run.c_str());
  if (entry.is_null()) return fmt::format("the report has no result for {}", run);
  if (const std::string status = base::text_member(entry, "status"); status != "PASS")
    return fmt::format("the report says {} for {}", base::headline(status, 40), run);
  return base::member(base::member(entry, "impl_regression"), "regressed") == true ? run + " falls back to PyTorch"
                                                                                   : "";
}

void GroupCheck::apply_old_profiles_rules() {
  const std::string evaluation = options_.eval_report.is_null() ? "" : fault_in_evaluation();
  for (Checked& member : members_) {
    if (!evaluation.empty()) member.findings.push_back({"R-eval", 0, evaluation});
    if (options_.one_sub_agent && sub_agents_ != 1)
      member.findings.push_back(
          {"R9", 0, fmt::format("its run has {}, and needs exactly one", base::count_of(sub_agents_, "sub-agent"))});
    if (options_.success_phrase && !main_claims_success_ && !SampleName(member.file).is_sub_agent()) {
      member.findings.push_back(
          {"R8", 0, sub_agent_claims_success_ ? "only its sub-agent claims success" : "no message claims success",
           sub_agent_claims_success_});
    }
  }
}

std::vector<Checked> GroupCheck::finish() {
  if (has_trajectory_) apply_old_profiles_rules();
  const auto failed = std::ranges::find_if_not(members_, &Checked::passed);
  const bool needs_review = std::ranges::any_of(
      members_, [](const Checked& member) { return std::ranges::any_of(member.findings, &Finding::is_warning); });
  for (Checked& member : members_) {
    member.needs_review = needs_review;
    if (failed != members_.end() && member.passed())
      member.findings.push_back(
          {"R-group", 0, fmt::format("{}, of the same run, failed", failed->file.filename().native())});
  }
  return std::move(members_);
}

}  // namespace opsmith::trajectories
