#pragma once

#include <string>
#include <vector>

#include "sandbox/judge/candidate_calls.hpp"
#include "sandbox/reference/reference.hpp"

namespace opsmith::sandbox {

/// Compares a candidate's calls with a reference's run, outside every jail.
class Scorer {
 public:
  Scorer(const References& references, const Operator& op, const ReferenceRun& reference, Precision precision,
         Language language, fs::path scratch, std::stop_token stop);

  /// A score for each of the reference's cases. One that no call reached is skipped.
  std::vector<CaseScore> score(const CandidateCalls& called) const;
  /// Fails the cases that these further calls got wrong.
  void add_calls(std::vector<Call> calls, std::vector<CaseScore>& scores) const;
  /// For a call whose worker still runs. If it has certainly failed, a copy of its outputs becomes the evidence.
  bool fails_already(Call& call) const;

 private:
  const InputDraw& draw_of(const Call& call) const { return reference_.cases[call.position].draws[call.draw]; }
  Rule rule_for(const Call& call) const;
  void postprocess(std::vector<Call>& calls, const fs::path& folder) const;
  CaseScore score_call(const Call& call) const;
  void settle_disputes(const std::vector<Call>& calls, std::vector<CaseScore>& scores, const fs::path& folder) const;
  bool passes_against_float64(const Call& call, const fs::path& folder) const;

  const References& references_;
  const Operator& op_;
  const ReferenceRun& reference_;
  Precision precision_;
  Language language_;
  fs::path scratch_;
  std::stop_token stop_;
};

}  // namespace opsmith::sandbox
