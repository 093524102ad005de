#include "skills/diagnosis/diagnosis.hpp"

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace opsmith::skills {
namespace {

std::string as_assignments(const Rules::Variables& variables) {
  std::string text;
  for (const auto& [name, value] : variables) text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
  return text;
}

}  // namespace

Rules KnowledgePaths::rules() const {
  std::error_code absent;
  return Rules::load((fs::exists(home / "rules.yaml", absent) ? home : shipped) / "rules.yaml");
}

std::string KnowledgePaths::framed(const KnownFailure& entry, const std::string& lines) const {
  const std::string frame = base::read_file(shipped / "frames" / (entry.frame + ".txt"));
  return base::fill_template(frame, {{"lines", base::replace_all(lines, "\n", "\n  ")}});
}

Diagnosis diagnose(std::string_view log, const Rules& rules, const Library& library) {
  Triage triage(rules);
  triage.add(log);
  const Findings findings = triage.finish();
  return {findings, rank_cases(findings, library)};
}

OrderedJson to_json(const Diagnosis& diagnosis) {
  const Findings& found = diagnosis.findings;
  OrderedJson cases = OrderedJson::array();
  for (const auto& [entry, score] : diagnosis.cases) {
    cases.push_back({{"id", entry.id},
                     {"score", score},
                     {"status", entry.status},
                     {"title", entry.title},
                     {"cause", entry.cause},
                     {"fix", entry.fix}});
    if (entry.is_learned()) cases.back()["diff"] = entry.diff;
  }
  return {{"phase", found.phase},     {"sufficient", found.sufficient()},
          {"skill", found.skill},     {"error", found.error},
          {"codes", found.codes},     {"paths", found.paths},
          {"frames", found.frames},   {"missing", found.missing},
          {"turn_on", found.turn_on}, {"cases", std::move(cases)}};
}

std::string to_text(const Diagnosis& diagnosis) {
  const Findings& found = diagnosis.findings;
  std::string text = fmt::format("Phase: {}\nSkill: {}\n", found.phase, found.skill);
  if (!found.codes.empty()) text += "Codes: " + base::join(found.codes, ", ") + '\n';
  if (!found.error.empty()) text += "\nFirst error:\n" + found.error + '\n';
  if (!found.frames.empty()) text += "\nFrames:\n  " + base::join(found.frames, "\n  ") + '\n';
  if (!found.sufficient()) text += "\nThe log is not enough. It lacks " + base::join(found.missing, "; and ") + ".\n";
  if (!found.turn_on.empty()) text += "Run again with " + as_assignments(found.turn_on) + '\n';
  text += diagnosis.cases.empty() ? "\nCases: no match\n" : "\nCases:\n";
  for (const Match& match : diagnosis.cases) text += describe(match.entry);
  return text;
}

std::string describe(const KnownFailure& entry) {
  std::string text =
      fmt::format("[{}]{} {}\n", entry.id, entry.status == "verified" ? "" : " (" + entry.status + ")", entry.title);
  text += fmt::format("  Cause: {}\n  Fix: {}\n", base::replace_all(entry.cause, "\n", "\n    "),
                      base::replace_all(entry.fix, "\n", "\n    "));
  if (entry.is_learned()) text += "  | " + base::replace_all(entry.diff, "\n", "\n  | ") + '\n';
  return text;
}

}  // namespace opsmith::skills
