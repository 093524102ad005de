// The part of an attempt that gets cards, and has the agent's work judged on them.

#include "base/json.hpp"
#include "daemon/attempt/attempt.hpp"
#include "daemon/attempt/speed.hpp"
#include "daemon/exit_codes.hpp"
#include "sandbox/operators/agent_task_files.hpp"

namespace opsmith::daemon {
namespace {

using sandbox::Verdict;

/// The status, the counts and the gist of the message.
std::string in_a_line(const Verdict& verdict) {
  std::string line = name_of(verdict.status);
  if (verdict.cases.total > 0) line += fmt::format(", {}/{} cases", verdict.cases.passed, verdict.cases.total);
  if (verdict.speedup) line += fmt::format(", {:.2f}x", *verdict.speedup);
  return verdict.message.empty() ? line : line + ": " + sandbox::gist(verdict);
}

/// They would spell out the held-out cases, of which the feedback names only the first that fail.
Verdict without_lists_of_cases(Verdict verdict) {
  verdict.failures.resize(std::min(verdict.failures.size(), FailureDiagnoser::kFailuresShown));
  verdict.skips = verdict.weak_cases = verdict.refusals = {};
  return verdict;
}

}  // namespace

std::shared_ptr<sandbox::Lease> Attempt::lease(const std::stop_token& stop) {
  std::optional<agents::ActivityMonitor::Wait> not_its_time;
  if (agent_started_) not_its_time.emplace(traffic_.activity, agents::ActivityMonitor::Wait::For::card);
  if (!tools_.plan.pinned) {
    std::shared_ptr<sandbox::Lease> lease = tools_.devices.acquire(op_.key, stop);
    lease->reserve(tools_.agent_resources.backend, stop);
    return lease;
  }
  if (pinned_ && pinned_->health_problem()) pinned_.reset();
  if (!pinned_) pinned_ = tools_.devices.acquire(op_.key, stop);
  pinned_->reserve(tools_.agent_resources.backend, stop);
  return pinned_;
}

// An agent that drives a dead card leaves nothing that would make the judge look at it.
bool Attempt::pinned_device_is_unhealthy(const std::stop_token& stop) {
  const auto health_problem = tools_.agent_resources.backend.check_device_health(lease(stop)->device(), stop);
  if (health_problem) std::exchange(pinned_, nullptr)->quarantine(*health_problem);
  return health_problem.has_value();
}

int Attempt::device_for_agent(const std::stop_token& stop) {
  if (!tools_.agent_resources.drives_cards()) return sandbox::Backend::kNoDevice;
  while (!pinned_ || pinned_->health_problem()) pinned_device_is_unhealthy(stop);
  return pinned_->device();
}

Attempt::Judgement Attempt::judge(const fs::path& sources, const sandbox::Judge::Options& options, Trigger trigger,
                                  const std::string& what, const std::stop_token& stop) {
  int device = -1;
  const sandbox::LeaseSource leases = [&](const std::stop_token& gone) {
    events_.on_activity(round_, what + ": waiting for an NPU");
    auto lease = this->lease(gone);
    device = lease->device();
    events_.on_activity(round_, fmt::format("{}: running on NPU {}", what, device));
    return lease;
  };
  events_.on_activity(round_, what + ": building");
  Judgement judgement = tools_.judge.judge(op_, sources, options, leases, stop);
  if (options.case_number && judgement.verdict.passed())
    judgement.verdict.notes.push_back(
        fmt::format("only case {} was run; finish with a plain opsmith try", *options.case_number));
  if (std::string places = sandbox::locate_in_task_files(op_, judgement.verdict.failures); !places.empty())
    judgement.verdict.notes.push_back(std::move(places));
  events_.on_notice(device, what + ": " + in_a_line(judgement.verdict));
  diagnoser_.add_diagnosis(judgement, trigger, [&](sandbox::Solution again, const sandbox::Judge::Options& changed) {
    return tools_.judge.judge(op_, std::move(again), changed, leases, stop).verdict;
  });
  return judgement;
}

agents::TryAnswer Attempt::answer_try(const agents::TryRequest& request, const std::stop_token& stop) {
  if (tools_.agent_resources.drives_cards())
    return {kExitBadInput, "there is no opsmith try here: you hold the card yourself"};
  const std::optional<int> number = request.case_number;
  // Only a fresh seed is timed. It runs the held-out cases too, so nothing that they print may be shown.
  const bool is_optimising = !number && best_ && best_->verdict.passed();
  Judgement tried;
  try {
    tried = judge(agents::Agent::workspace_in(folder()),
                  {.seed = is_optimising ? sandbox::Seed::fresh : sandbox::Seed::fixed,
                   .case_number = number,
                   .shows_prints = !is_optimising,
                   .stops_early = true},
                  number ? Trigger::one_case : Trigger::agent_try,
                  number ? fmt::format("try of case {}", *number) : "try", stop);
  } catch (const sandbox::NoSuchCase& refusal) {
    events_.on_activity(round_, "agent at work");
    return {kExitBadInput, refusal.what()};
  }
  time_like_the_best(tried, stop);
  const Verdict& verdict = tried.verdict;
  const auto& rival = best_try_ && !are_timed_differently(verdict, best_try_->verdict) ? best_try_ : best_;
  const bool is_worth_keeping = !is_optimising || improves_on(verdict, rival->verdict);
  if (verdict.passed() && !number && is_worth_keeping) {
    tools_.output.store().keep_best_try(result_.attempt, round_, tried);
    best_try_ = tried;
  }
  events_.on_activity(round_, "agent at work");
  return {exit_code_for(verdict), sandbox::feedback(verdict) + timing_table(verdict),
          base::dump(to_json(is_optimising ? without_lists_of_cases(verdict) : verdict), 2)};
}

void Attempt::judge_round(Round& round) {
  const std::stop_token stop = stop_.get_token();
  const std::string what = fmt::format("round {}", round_);
  round.judgement = judge(agents::Agent::workspace_in(folder()), {sandbox::Seed::fresh}, Trigger::round, what, stop);
  time_like_the_best(round.judgement, stop);
  round.of_workspace = round.judgement.verdict;
  if (!best_try_ || best_try_->candidate == round.judgement.candidate) return;
  if (!improves_on(best_try_->verdict, round.of_workspace) &&
      !are_timed_differently(best_try_->verdict, round.of_workspace))
    return;
  // Judged afresh, since the best of several timings is likely to be a lucky one.
  Judgement tried = judge_again(best_try_->candidate, Trigger::round, what + ", its best try", stop);
  time_like_the_best(tried, stop);
  if (!tried.verdict.passed() || !improves_on(tried.verdict, round.of_workspace)) return;
  tried.verdict.notes.emplace_back(kChangedAfterTry);
  round.judgement = std::move(tried);
}

Attempt::Judgement Attempt::judge_again(const sandbox::Candidate& sources, Trigger trigger, const std::string& what,
                                        const std::stop_token& stop) {
  const base::ScratchDir copy(tools_.plan.scratch_folder(), "again-");
  sandbox::write_candidate(sources, copy.path());
  return judge(copy.path(), {sandbox::Seed::fresh}, trigger, what, stop);
}

void Attempt::time_like_the_best(Judgement& judgement, const std::stop_token& stop) {
  if (!best_) return;
  const auto retimable = [&](Judgement& each, const char* what) {
    return Retimable{each.verdict, [this, &each, what, &stop] {
                       return judge_again(each.candidate, Trigger::agent_try, what, stop).verdict;
                     }};
  };
  time_alike(retimable(judgement, "timed again"), retimable(*best_, "the best version, timed again"));
}

}  // namespace opsmith::daemon
