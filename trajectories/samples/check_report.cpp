#include "trajectories/samples/check_report.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "trajectories/datasets/dataset_folder.hpp"

namespace opsmith::trajectories {

void CheckReport::add(const Checked& checked) {
  std::set<std::string> rules;
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
  for (const Finding& finding : checked.findings) {
    if (rules.insert(finding.rule).second) ++by_rule_[finding.rule];
    (finding.is_warning ? warnings : errors).push_back(finding.describe());
  }
  ++(errors.empty() ? passed_ : failed_);
  if (errors.empty() && !warnings.empty()) ++warned_;
  if (errors.empty() && checked.needs_review) ++to_review_;
  const SampleName name(checked.file);
  if (const size_t digits = name.operator_name.find_first_not_of("0123456789");
      digits > 0 && digits != std::string::npos && name.operator_name[digits] == '_' && checked.number == 0) {
    folders_[name.operator_name.substr(digits + 1)].insert(checked.file.parent_path());
  }
  if (!keeps_entries_) return;
  if (!errors.empty()) failed_files_.insert(checked.file);
  (errors.empty() ? passed_entries_ : failed_entries_)
      .push_back(base::dump(OrderedJson{{"file", checked.file.native()},
                                        {"source", checked.place()},
                                        {"status", errors.empty() ? "pass" : "fail"},
                                        {"errors", errors},
                                        {"warnings", warnings},
                                        {"is_main", !name.is_sub_agent()},
                                        {"needs_manual_review", checked.needs_review}}));
}

std::map<std::string, std::set<std::string>> CheckReport::in_several_folders() const {
  auto several = folders_;
  std::erase_if(several, [](const auto& entry) { return entry.second.size() < 2; });
  return several;
}

std::string CheckReport::json(const OrderedJson& statistics) const {
  OrderedJson head{{"summary",
                    {{"pass", passed_},
                     {"fail", failed_},
                     {"warn_pass", warned_},
                     {"needs_manual_review", to_review_},
                     {"fail_files", failed_files_},
                     {"fail_file_count", failed_files_.size()},
                     {"cross_dir_duplicates", in_several_folders()},
                     {"by_rule", by_rule_}}}};
  if (!statistics.is_null()) head["statistics"] = statistics;
  const auto list = [](const std::vector<std::string>& entries) {
    return entries.empty() ? "[]" : fmt::format("[\n    {}\n  ]", fmt::join(entries, ",\n    "));
  };
  const std::string text = base::dump(head, 2);
  return fmt::format("{},\n  \"passed\": {},\n  \"failed\": {}\n}}\n", text.substr(0, text.size() - 2),
                     list(passed_entries_), list(failed_entries_));
}

}  // namespace opsmith::trajectories
