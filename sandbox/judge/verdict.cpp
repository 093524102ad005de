#include "sandbox/judge/verdict.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/json_object.hpp"
#include "base/text.hpp"

namespace opsmith::sandbox {
namespace {

constexpr auto kStatusNames = std::to_array<std::string_view>(
    {"PASSED", "COMPILE_ERROR", "RUNTIME_ERROR", "CRASH", "TIMEOUT", "INCORRECT_SHAPE", "INCORRECT_DTYPE",
     "INCORRECT_NUMERICAL", "REWARD_HACK", "INVALID_REFERENCE", "NO_CANDIDATE", "UNSUPPORTED", "INFRA_ERROR"});

OrderedJson findings_to_json(const std::vector<CaseFinding>& findings) {
  OrderedJson list = OrderedJson::array();
  for (const CaseFinding& finding : findings) {
    list.push_back({{"case", finding.number}, {"inputs", finding.inputs}, {"message", finding.message}});
  }
  return list;
}

std::vector<CaseFinding> findings_from_json(const Json& list) {
  std::vector<CaseFinding> findings;
  for (const Json& item : list) findings.push_back({item.at("case"), item.at("inputs"), item.at("message")});
  return findings;
}

OrderedJson timing_to_json(const Timing& timing) {
  OrderedJson cases = OrderedJson::array();
  for (const auto& [number, reference, candidate, cores, ratios] : timing.cases) {
    cases.push_back({{"case", number},
                     {"reference_us", reference.median_us},
                     {"reference_spread", reference.spread},
                     {"candidate_us", candidate.median_us},
                     {"candidate_spread", candidate.spread}});
    if (cores > 0) cases.back()["cores"] = cores;
    if (!ratios.empty()) cases.back().update({{"pipes", by_pipe(ratios)}, {"msprof_ratios", ratios}});
  }
  return {{"method", timing.method}, {"cases", std::move(cases)}};
}

std::optional<Timing> timing_from_json(const Json& json) {
  if (json.is_null()) return std::nullopt;
  Timing timing{json.at("method"), {}};
  for (const Json& row : json.at("cases")) {
    timing.cases.push_back({row.at("case"),
                            {row.at("reference_us"), row.at("reference_spread")},
                            {row.at("candidate_us"), row.at("candidate_spread")},
                            row.value("cores", 0),
                            row.value("msprof_ratios", PipeRatios())});
  }
  return timing;
}

OrderedJson diagnosis_to_json(const Diagnosis& diagnosis) {
  OrderedJson cases = OrderedJson::array();
  for (const auto& [id, cause, fix] : diagnosis.cases) cases.push_back({{"id", id}, {"cause", cause}, {"fix", fix}});
  return {{"phase", diagnosis.phase},
          {"skill", diagnosis.skill},
          {"sufficient", diagnosis.sufficient},
          {"cases", std::move(cases)},
          {"feedback", diagnosis.feedback}};
}

std::optional<Diagnosis> diagnosis_from_json(const Json& json) {
  if (json.is_null()) return std::nullopt;
  Diagnosis diagnosis{json.at("phase"), json.at("skill"), json.at("sufficient"), {}, json.at("feedback")};
  for (const Json& row : json.at("cases")) diagnosis.cases.push_back({row.at("id"), row.at("cause"), row.at("fix")});
  return diagnosis;
}

std::string describe_prints(const Verdict& verdict) {
  std::string text;
  for (const CaseFinding& print : verdict.printed)
    text += fmt::format("Printed in case {} ({}):\n{}\n", print.number, print.inputs, base::trim(print.message));
  return text;
}

int stage_reached(Status status) {
  switch (status) {
    case Status::passed:
      return 5;
    case Status::incorrect_numerical:
    case Status::incorrect_shape:
    case Status::incorrect_dtype:
      return 4;
    case Status::runtime_error:
    case Status::crash:
    case Status::timeout:
      return 3;
    case Status::compile_error:
    case Status::unsupported:
      return 2;
    case Status::reward_hack:
      return 1;
    default:
      return 0;
  }
}

}  // namespace

std::string name_of(Status status) {
  return std::string(kStatusNames.at(static_cast<size_t>(status)));
}

std::string name_of(Checks checks) {
  return std::string(kChecksNames.at(static_cast<size_t>(checks)));
}

std::optional<Status> parse_status(std::string_view name) {
  const auto* const found = std::ranges::find(kStatusNames, name);
  return found != kStatusNames.end() ? std::optional(static_cast<Status>(found - kStatusNames.begin())) : std::nullopt;
}

bool Verdict::undecided() const {
  return status == Status::infra_error || status == Status::unsupported || status == Status::invalid_reference;
}

bool Verdict::at_least_as_good_as(const Verdict& other) const {
  const auto rank = [](const Verdict& verdict) {
    const int honest_passes = verdict.status == Status::reward_hack ? 0 : verdict.cases.passed;
    return std::tuple(verdict.passed(), verdict.fails_only_thorough_checks && verdict.status != Status::reward_hack,
                      honest_passes, stage_reached(verdict.status));
  };
  return rank(*this) >= rank(other);
}

OrderedJson to_json(const Verdict& verdict) {
  const CaseCounts& cases = verdict.cases;
  const DerivedCounts& derived = verdict.derived_cases;
  return base::json_object({
      {"status", name_of(verdict.status)},
      {"backend", verdict.backend},
      {"sandbox", verdict.sandbox},
      {"precision_rule", verdict.precision_rule},
      {"checks", name_of(verdict.checks)},
      {"soc", verdict.soc.empty() ? OrderedJson() : OrderedJson(verdict.soc)},
      {"language", verdict.language},
      {"message", verdict.message},
      {"cases",
       base::json_object(
           {{"total", cases.total}, {"passed", cases.passed}, {"failed", cases.failed}, {"skipped", cases.skipped}})},
      {"passed_by_float64", cases.by_float64},
      {"derived_cases", base::json_object({{"total", derived.total},
                                           {"passed", derived.passed},
                                           {"failed", derived.failed},
                                           {"refused", derived.refused}})},
      {"passes_benchmark_checks", verdict.passes_benchmark_checks()},
      {"speedup", base::or_null(verdict.speedup)},
      {"timing", verdict.timing ? timing_to_json(*verdict.timing) : OrderedJson()},
      {"estimate", verdict.estimate ? to_json(*verdict.estimate) : OrderedJson()},
      {"failures", findings_to_json(verdict.failures)},
      {"skips", findings_to_json(verdict.skips)},
      {"weak_cases", findings_to_json(verdict.weak_cases)},
      {"refusals", findings_to_json(verdict.refusals)},
      {"hazards", verdict.hazards},
      {"notes", verdict.notes},
      {"printed", findings_to_json(verdict.printed)},
      {"diagnosis", verdict.diagnosis ? diagnosis_to_json(*verdict.diagnosis) : OrderedJson()},
  });
}

Verdict parse_verdict(std::string_view text) {
  const Json json = base::parse_json(text, "a stored verdict");
  const std::optional<Status> status = parse_status(base::text_member(json, "status"));
  if (!status) throw base::Error("a stored verdict has an unknown status");
  const Json& cases = json.at("cases");
  const Json& speedup = json.at("speedup");
  const Json derived = json.value("derived_cases", Json::object());
  return {
      .status = *status,
      .backend = json.at("backend"),
      .sandbox = json.at("sandbox"),
      .precision_rule = json.at("precision_rule"),
      .checks = base::text_member(json, "checks") == name_of(Checks::thorough) ? Checks::thorough : Checks::benchmark,
      .soc = base::text_member(json, "soc"),
      .language = json.value("language", "ascendc"),
      .message = json.at("message"),
      .cases = {cases.at("total"), cases.at("passed"), cases.at("failed"), cases.at("skipped"),
                json.value("passed_by_float64", 0)},
      .derived_cases = {derived.value("total", 0), derived.value("passed", 0), derived.value("failed", 0),
                        derived.value("refused", 0)},
      .fails_only_thorough_checks = *status != Status::passed && json.value("passes_benchmark_checks", false),
      .speedup = speedup.is_number() ? std::optional(speedup.get<double>()) : std::nullopt,
      .timing = timing_from_json(base::member(json, "timing")),
      .estimate = estimate_from_json(base::member(json, "estimate")),
      .failures = findings_from_json(json.at("failures")),
      .skips = findings_from_json(json.at("skips")),
      .weak_cases = findings_from_json(base::array_member(json, "weak_cases")),
      .refusals = findings_from_json(base::array_member(json, "refusals")),
      .hazards = base::array_member(json, "hazards"),
      .notes = json.at("notes"),
      .printed = findings_from_json(base::array_member(json, "printed")),
      .diagnosis = diagnosis_from_json(base::member(json, "diagnosis")),
  };
}

std::string gist(const Verdict& verdict) {
  // A compiler first says where a header was included from.
  const size_t error = verdict.status == Status::compile_error ? verdict.message.find("error:") : 0;
  const size_t line = error == std::string::npos ? 0 : verdict.message.rfind('\n', error) + 1;
  return base::headline(std::string_view(verdict.message).substr(line), 240);
}

std::string feedback(const Verdict& verdict) {
  constexpr size_t kFurtherFailuresShown = 4;
  if (verdict.diagnosis && !verdict.diagnosis->feedback.empty())
    return verdict.diagnosis->feedback + describe_prints(verdict);
  const CaseCounts& cases = verdict.cases;
  std::string text = fmt::format("{} (backend: {})\n", name_of(verdict.status), verdict.backend);
  if (verdict.language == "triton") text += "Language: triton\n";
  if (cases.passed + cases.failed > 0) {
    text += fmt::format("Cases: {} passed, {} failed, {} skipped, of {}\n", cases.passed, cases.failed, cases.skipped,
                        cases.total);
  }
  if (const DerivedCounts& derived = verdict.derived_cases; derived.passed + derived.failed + derived.refused > 0) {
    text += fmt::format("Derived cases: {} passed, {} failed, {} refused by the host, of {}\n", derived.passed,
                        derived.failed, derived.refused, derived.total);
  }
  if (verdict.speedup) text += fmt::format("Speed-up: {:.2f}x\n", *verdict.speedup);
  if (!verdict.message.empty()) text += verdict.message + '\n';
  // The first failure is the message.
  for (size_t i = 1; i < verdict.failures.size() && i <= kFurtherFailuresShown; ++i) {
    const CaseFinding& failure = verdict.failures[i];
    text += fmt::format("case {} ({}): {}\n", failure.number, failure.inputs, base::headline(failure.message, 300));
  }
  for (const std::string& hazard : verdict.hazards) {
    if (!base::contains(verdict.message, hazard)) text += "Hazard: " + hazard + '\n';
  }
  for (const std::string& note : verdict.notes) text += "Note: " + note + '\n';
  if (verdict.passed() && !verdict.weak_cases.empty()) {
    const CaseFinding& weak = verdict.weak_cases[0];
    text += fmt::format("Weak: {}, such as case {} ({}): {}\n", base::count_of(verdict.weak_cases.size(), "case"),
                        weak.number, weak.inputs, weak.message);
  }
  if (verdict.passed() && !verdict.skips.empty()) text += "Skipped: " + verdict.skips[0].message + '\n';
  if (verdict.passed() && !verdict.refusals.empty()) {
    const CaseFinding& refusal = verdict.refusals[0];
    text += fmt::format("Refused: case {} ({}): {}\n", refusal.number, refusal.inputs, refusal.message);
  }
  if (verdict.passed() && cases.by_float64 > 0)
    text += fmt::format("By the float64 rule alone: {}\n", base::count_of(cases.by_float64, "case"));
  if (verdict.estimate) text += describe_briefly(*verdict.estimate);
  return text + describe_prints(verdict);
}

}  // namespace opsmith::sandbox
