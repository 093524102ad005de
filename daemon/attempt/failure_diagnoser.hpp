#pragma once

#include <functional>
#include <mutex>
#include <set>

#include "sandbox/judge/judge.hpp"
#include "skills/diagnosis/diagnosis_store.hpp"
#include "skills/diagnosis/fixing_diff.hpp"

namespace opsmith::daemon {

/// Follows one attempt's verdicts: diagnoses each failure, words its feedback, and learns from what cured it.
/// Trouble with the library or the home costs the advice, and never the verdict.
class FailureDiagnoser {
 public:
  static constexpr size_t kMostFeedbackBytes = 3'900;  ///< Without what the candidate printed.
  static constexpr size_t kFailuresShown = 3;

  /// Judges the same sources again.
  using Rerun = std::function<sandbox::Verdict(sandbox::Solution, const sandbox::Judge::Options&)>;

  /// Only a round's pass is verified: `opsmith try` leaves cases out. A try of one case is advised, and then forgotten.
  enum class Trigger { one_case, agent_try, round };

  /// `skills` are those that the agent can load.
  FailureDiagnoser(skills::KnowledgePaths knowledge, const sandbox::Operator& op, std::set<std::string> skills);

  /// Gives a failed verdict its diagnosis, and so its feedback. May be called from any thread.
  void add_diagnosis(sandbox::Judge::Judgement& judgement, Trigger trigger, const Rerun& rerun);
  /// The same from that knowledge alone. It counts and learns nothing.
  void advise_from(const skills::Rules& rules, const skills::Library& library, sandbox::Verdict& verdict);

 private:
  /// One mistake, however often it came.
  struct Failure {
    int times = 0;
    skills::Findings findings;
    std::string summary;
    std::string from_rerun;
    std::set<std::string> offered;  ///< Ids of cases, ever.
    std::set<std::string> counted;
    std::vector<skills::Match> last_offered;
    sandbox::Status status{};
    skills::Sources sources;  ///< The latest that had it.
    bool is_open = false;
    skills::Sources mended;  ///< The first that were rid of it, if a lesson may be drawn. They may have the next bug.
  };

  void identify_operator();
  void follow(sandbox::Judge::Judgement& judgement, Trigger trigger, const Rerun& rerun);
  void count_shown(Failure& failure, const std::vector<skills::Match>& offered);
  void settle_earlier(const sandbox::Judge::Judgement& judgement, const skills::Findings& now);
  sandbox::Diagnosis advise(const sandbox::Verdict& verdict, Failure& failure, skills::Diagnosis diagnosis,
                            const skills::Rules& rules);

  skills::KnowledgePaths knowledge_;
  skills::DiagnosisStore diagnosis_store_;
  const sandbox::Operator& op_;
  skills::OperatorIdentity origin_;
  std::set<std::string> skills_;
  std::string source_;  ///< Names this attempt in summaries.
  std::mutex mutex_;
  std::map<std::string, Failure> failures_;  ///< By phase and signature.
  std::set<std::string> passed_;             ///< Digests of sources.
  std::string last_tried_;
};

/// The rules and cases of this installation and this user.
skills::KnowledgePaths find_knowledge();

}  // namespace opsmith::daemon
