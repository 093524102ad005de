#pragma once

#include <nlohmann/json_fwd.hpp>

#include "skills/diagnosis/similarity.hpp"

namespace opsmith::skills {

/// Where rules and cases are: those that ship, and under the user's home their own.
struct KnowledgePaths {
  fs::path shipped;
  fs::path home;

  fs::path schema() const { return shipped / "case.schema.json"; }
  fs::path own_cases() const { return home / "cases"; }
  fs::path summaries() const { return home / "diagnoses"; }
  /// A `rules.yaml` in the home replaces the one that ships.
  Rules rules() const;
  Library library() const { return {schema(), {shipped / "cases", own_cases()}}; }
  /// A whole source file around a case's `wrong` or `right` lines.
  std::string framed(const KnownFailure& entry, const std::string& lines) const;
};

struct Diagnosis {
  Findings findings;
  std::vector<Match> cases;
};

Diagnosis diagnose(std::string_view log, const Rules& rules, const Library& library);

nlohmann::ordered_json to_json(const Diagnosis& diagnosis);
std::string to_text(const Diagnosis& diagnosis);

/// A case's cause and fix, for a person or an agent. A learned case's diff is quoted, and its symptom left out.
std::string describe(const KnownFailure& entry);

}  // namespace opsmith::skills
