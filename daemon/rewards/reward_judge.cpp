#include "daemon/rewards/reward_judge.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/attempt/failure_diagnoser.hpp"
#include "sandbox/candidates/triton_files.hpp"

namespace opsmith::daemon {
namespace {

constexpr int kRetriesForAReward = 2;
constexpr std::chrono::seconds kPauseBeforeAnotherTry(1);
/// Requests without a group share their inputs for so long. Feedback quotes values, which a policy could learn.
constexpr int64_t kMsOfSharedInputs = int64_t{10} * 60 * 1000;

/// Without this, a few stray lines would earn as much as a kernel that does not compile.
bool names_a_kernel(const JudgementRequest& request) {
  const char* const mark = request.language == sandbox::Language::triton ? "jit" : "__aicore__";
  return std::ranges::any_of(request.files, [&](const auto& file) {
    return base::contains(file.second, mark) || base::contains(file.second, "__global__");
  });
}

}  // namespace

RewardJudge::RewardJudge(Parts parts, skills::KnowledgePaths knowledge)
    : parts_(std::move(parts)),
      knowledge_(std::move(knowledge)),
      rules_(knowledge_.rules()),
      library_(knowledge_.library()) {}

JudgementResult RewardJudge::judge(const JudgementRequest& request, const std::stop_token& stop) const {
  const base::LogScope scope({.op = request.op});
  Outcome outcome = judge_once(request, stop);
  int retries = 0;
  while (outcome.verdict.status == sandbox::Status::infra_error && retries < kRetriesForAReward) {
    if (!base::sleep_for(++retries * kPauseBeforeAnotherTry, stop)) throw base::Stopped();
    outcome = judge_once(request, stop);
  }
  if (!outcome.reward) {
    base::log(base::LogLevel::warn, "no reward: {}: {}", name_of(outcome.verdict.status), gist(outcome.verdict));
  }
  return {outcome.reward, to_json(outcome.verdict), feedback(outcome.verdict), retries};
}

RewardJudge::Outcome RewardJudge::judge_once(const JudgementRequest& request, const std::stop_token& stop) const try {
  const sandbox::Judge& judge = parts_.judge;
  const auto scored = [this](const sandbox::Verdict& verdict) {
    return Outcome{verdict, reward_of(verdict, parts_.weights)};
  };
  if (request.files.empty()) {
    return scored(judge.verdict(sandbox::Status::no_candidate,
                                "there are no files. Give each in a code block, with its path on the line before"));
  }
  if (const auto problem = find_unusable_path(request.files))
    return scored(judge.verdict(sandbox::Status::no_candidate, *problem));
  // Or a policy could choose the easier language.
  if (sandbox::language_of(request.files) != request.language || !names_a_kernel(request)) {
    return scored(
        judge.verdict(sandbox::Status::no_candidate,
                      fmt::format("the files have no kernel in the task's language, {}", name_of(request.language))));
  }
  if (!parts_.operators.contains(request.op))
    return {judge.verdict(sandbox::Status::invalid_reference, "the benchmark no longer has this operator")};

  const sandbox::Operator& op = parts_.operators.at(request.op);
  const std::string period = request.group.empty() ? std::to_string(base::now_ms() / kMsOfSharedInputs) : "";
  const sandbox::Judge::Options options{.shared_seed =
                                            base::digest({parts_.secret, request.op, request.group, period})};
  const sandbox::LeaseSource leases = [&](const std::stop_token& gone) {
    return parts_.leases("reward for " + request.op, gone);
  };
  // Once the reference has worked on these inputs, whatever else is unsupported is the candidate's choice.
  const auto survey = [&] { return judge.survey_reference(op, options, leases, stop); };
  if (auto failure = surveys_.find_failure(request.op, options.shared_seed, survey, stop)) return {std::move(*failure)};
  if (auto lack = request.language == sandbox::Language::triton ? judge.check_triton(leases, stop) : std::nullopt)
    return {std::move(*lack)};

  const base::ScratchDir folder(parts_.scratch, "request-");
  sandbox::write_candidate(request.files, folder.path());
  Outcome outcome = scored(judge.judge(op, folder.path(), options, leases, stop).verdict);
  if (outcome.reward) FailureDiagnoser(knowledge_, op, {}).advise_from(rules_, library_, outcome.verdict);
  return outcome;
} catch (const base::Stopped&) {
  throw;
} catch (const std::exception& failure) {
  return {parts_.judge.verdict(sandbox::Status::infra_error, failure.what())};
}

}  // namespace opsmith::daemon
