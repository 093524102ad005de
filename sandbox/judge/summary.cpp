#include "sandbox/judge/summary.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace opsmith::sandbox {
namespace {

constexpr size_t kMaxNotes = 5;
constexpr size_t kMaxCasesPrinted = 2;

void add_distinct(const Json& texts, std::vector<std::string>& list) {
  for (const Json& each : texts) {
    if (!each.is_string() || list.size() >= kMaxNotes) continue;
    std::string text = base::headline(each.get<std::string>(), 700);
    if (std::ranges::count(list, text) == 0) list.push_back(std::move(text));
  }
}

CaseFinding finding_on(const ExpectedCase& each, const std::string& message) {
  return {static_cast<int>(each.index + 1), each.inputs, base::printable(base::clip(message, 4 * base::kKiB))};
}

void count_case(const ExpectedCase& each, const CaseScore& score, Verdict& verdict) {
  if (each.origin) {
    DerivedCounts& counts = verdict.derived_cases;
    ++counts.total;
    if (score.passed()) ++counts.passed;
    if (score.failed()) ++counts.failed;
    if (score.refused) ++counts.refused;
    if (score.refused) verdict.refusals.push_back(finding_on(each, base::headline(score.message, 300)));
    return;
  }
  CaseCounts& counts = verdict.cases;
  ++counts.total;
  ++(score.skipped ? counts.skipped : score.passed() ? counts.passed : counts.failed);
  if (score.passed() && score.by_float64) ++counts.by_float64;
  if (score.skipped) verdict.skips.push_back(finding_on(each, score.message));
  if (!each.weakness.empty()) verdict.weak_cases.push_back(finding_on(each, each.weakness));
}

}  // namespace

std::vector<std::string> notes_to_show(const CandidateCalls& called, const std::vector<CaseScore>& scores) {
  std::vector<std::string> notes;
  for (const Call& call : called.calls) {
    add_distinct(base::array_member(call.record, "warnings"), notes);
    if (scores[call.position].failed()) add_distinct(base::array_member(call.record, "notes"), notes);
  }
  return notes;
}

std::vector<std::string> hazards_of(const Call& call) {
  std::vector<std::string> hazards;
  add_distinct(base::array_member(call.record, "hazards"), hazards);
  return hazards;
}

void record_hazards(const std::vector<std::string>& hazards, CaseScore& score, Verdict& verdict) {
  add_distinct(hazards, verdict.hazards);
  if (!hazards.empty() && verdict.checks == Checks::thorough && score.passed())
    score = {.status = Status::runtime_error, .message = hazards[0], .errors = score.errors};
}

std::vector<CaseFinding> choose_prints(const ReferenceRun& reference, const CandidateCalls& called,
                                       const std::vector<CaseScore>& scores) {
  const auto has_failed = [&](const auto& entry) { return scores[entry.first].failed(); };
  const bool only_failures = std::ranges::any_of(called.printed, has_failed);
  std::vector<CaseFinding> prints;
  for (const auto& entry : called.printed) {
    if (prints.size() < kMaxCasesPrinted && (!only_failures || has_failed(entry)))
      prints.push_back(finding_on(reference.cases[entry.first], entry.second));
  }
  return prints;
}

void summarise(const ReferenceRun& reference, const std::vector<CaseScore>& scores, Verdict& verdict) {
  verdict.status = Status::passed;
  verdict.notes.insert(verdict.notes.end(), reference.notes.begin(), reference.notes.end());
  bool fails_at_a_new_shape = false;
  for (size_t position = 0; position < scores.size(); ++position) {
    const CaseScore& score = scores[position];
    const ExpectedCase& each = reference.cases[position];
    count_case(each, score, verdict);
    if (!score.failed()) continue;
    const CaseFinding finding = finding_on(each, score.message);
    if (outranks(score.status, verdict.status)) {
      verdict.status = score.status;
      verdict.message = fmt::format("case {} ({}): {}", finding.number, finding.inputs, finding.message);
      verdict.failures.insert(verdict.failures.begin(), finding);
      fails_at_a_new_shape = each.may_be_refused;
    } else {
      verdict.failures.push_back(finding);
    }
  }
  if (fails_at_a_new_shape) {
    verdict.notes.emplace_back(
        "a kernel must be right at every shape that its host code accepts. Handle this one; or, if it cannot be "
        "handled, refuse it before the launch with a clear error, as from TORCH_CHECK");
  }
  if (verdict.passed() && verdict.cases.passed == 0 && !verdict.skips.empty()) {
    verdict.status = Status::unsupported;
    verdict.message = "no case could be run: " + verdict.skips[0].message;
  }
}

}  // namespace opsmith::sandbox
