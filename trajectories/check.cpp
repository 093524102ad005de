#include "trajectories/check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace opsmith::trajectories {
namespace {

OrderedJson spread_of(const std::map<size_t, size_t>& tally) {
  size_t count = 0;
  size_t total = 0;
  for (const auto& [value, times] : tally) count += times, total += value * times;
  const auto quantile = [&](size_t percent) {
    size_t seen = 0;
    return std::ranges::find_if(tally,
                                [&](const auto& entry) { return (seen += entry.second) * 100 >= count * percent; })
        ->first;
  };
  if (count == 0) return nullptr;
  return {
      {"min", quantile(0)}, {"median", quantile(50)}, {"p90", quantile(90)}, {"max", quantile(100)}, {"total", total}};
}

}  // namespace

bool Checked::passed() const {
  return std::ranges::all_of(findings, &Finding::is_warning);
}

std::string Checked::place() const {
  return number > 0 ? fmt::format("{}:{}", file.native(), number) : file.native();
}

void GroupCheck::add(Checked checked, const Sample* sample) {
  const SampleName name(checked.file);
  if (name.is_sub_agent() && !base::contains(name.suffix, "__part")) ++sub_agents_;
  if (sample != nullptr) {
    has_trajectory_ = true;
    for (const auto& found : {find_faults(*sample), find_doubts(*sample)})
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

void Statistics::add(const Sample& sample) {
  ++samples_;
  ++messages_[sample.messages.size()];
  ++tokens_[estimate_tokens(sample.bytes())];
  for (const Message& message : sample.messages) {
    if (message.role == Role::assistant) ++replies_;
    if (message.role == Role::assistant && message.content.starts_with("<think>")) ++reasoned_;
    for (const ToolCall& call : message.calls) ++calls_[call.name];
  }
}

OrderedJson Statistics::json() const {
  return {{"trajectories", samples_}, {"messages", spread_of(messages_)},    {"estimated_tokens", spread_of(tokens_)},
          {"replies", replies_},      {"replies_with_reasoning", reasoned_}, {"tool_calls", calls_}};
}

std::string Statistics::text() const {
  constexpr size_t kMostToolsShown = 12;
  if (samples_ == 0) return "";
  std::string text;
  for (const auto& [label, tally] :
       {std::pair("Messages", &messages_), std::pair("Tokens, at 4 bytes each", &tokens_)}) {
    const OrderedJson spread = spread_of(*tally);
    const auto at = [&](const char* key) { return spread[key].get<size_t>(); };
    text += fmt::format("{}: {} in all; {} to {} a trajectory, median {}, 90% up to {}\n", label, at("total"),
                        at("min"), at("max"), at("median"), at("p90"));
  }
  text += fmt::format("Replies: {}, of which {} have reasoning\n", replies_, reasoned_);
  std::vector<std::pair<std::string, size_t>> tools(calls_.begin(), calls_.end());
  std::ranges::stable_sort(tools, std::greater(), &std::pair<std::string, size_t>::second);
  std::vector<std::string> shown;
  for (size_t i = 0; i < std::min(tools.size(), kMostToolsShown); ++i)
    shown.push_back(fmt::format("{} {}", base::headline(tools[i].first, 40), tools[i].second));
  if (tools.size() > shown.size()) shown.push_back(fmt::format("and {} more tools", tools.size() - shown.size()));
  return text + fmt::format("Tool calls: {}\n", shown.empty() ? "none" : base::join(shown, ", "));
}

}  // namespace opsmith::trajectories
