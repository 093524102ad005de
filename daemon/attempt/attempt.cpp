#include "daemon/attempt/attempt.hpp"

#include <boost/hana/functional/overload.hpp>

#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/attempt/speed.hpp"
#include "daemon/exit_codes.hpp"
#include "sandbox/candidates/triton_files.hpp"

namespace opsmith::daemon {
namespace {

using base::LogLevel;
using Policy = AttemptPolicy;
using Trigger = AttemptJudge::Trigger;

/// Where an attempt that was cut off under store format 3 has its best try.
constexpr const char* kTriedFolder = "tried";

/// They would spell out the held-out cases, of which the feedback names only the first that fail.
sandbox::Verdict without_lists_of_cases(sandbox::Verdict verdict) {
  verdict.failures.resize(std::min(verdict.failures.size(), FailureDiagnoser::kFailuresShown));
  verdict.skips = verdict.weak_cases = verdict.refusals = {};
  return verdict;
}

}  // namespace

Attempt::Attempt(const AttemptTools& tools, Task task, AttemptEvents events)
    : tools_(tools),
      task_(std::move(task)),
      events_(std::move(events)),
      traffic_(tools.agent_resources.gateway.pool(), tools.plan.attempt_budget, tools.campaign_account),
      policy_({.rounds = tools.plan.rounds,
               .optimize_rounds = tools.plan.optimize_rounds,
               .target_speedup = tools.plan.target_speedup,
               .has_given_kernel = task_.op.given != nullptr,
               .stall_limit = tools.agent_resources.stall_limit,
               .longest_pause = tools.agent_resources.gateway.provider().longest_pause,
               .has_provider = tools.agent_resources.gateway.provider().is_configured(),
               .agent_remembers = tools.agent_resources.driver.can_resume(),
               .is_hosted_project = tools.agent_resources.project.has_value(),
               .agent_drives_card = tools.agent_resources.drives_cards(),
               .make_verdict = std::bind_front(&sandbox::Judge::verdict, &tools.judge)}) {}

void Attempt::end_agent(Limit limit, const std::string& reason) {
  {
    const std::scoped_lock lock(mutex_);
    if (limit_) return;
    limit_ = {limit, reason};
    base::log(LogLevel::info, log_context_, "limit reached: " + reason);
  }
  if (limit == Limit::campaign || limit == Limit::no_endpoint) events_.on_halt(reason);
  agent_stop_.request_stop();
}

void Attempt::interrupt() {
  stop_.request_stop();
  agent_stop_.request_stop();
}

template <typename Event, typename... Values>
void Attempt::tell_policy(Event event, Values&&... values) {
  Policy::Conditions now{.now = std::chrono::steady_clock::now(),
                         .is_interrupted = stop_.stop_requested(),
                         .disk_was_full = tools_.disks.has_been_full_since(round_began_ms_),
                         .heard_round = progress().heard_round,
                         .spent_budget = traffic_.account.exhausted(),
                         .spent_campaign_budget = traffic_.campaign.exhausted()};
  if (const std::scoped_lock lock(mutex_); limit_) now.limit = limit_;
  policy_.observe(std::move(now));
  (policy_.*event)(std::forward<Values>(values)...);
}

Result Attempt::run() {
  start_or_resume();
  const base::LogScope scope(log_context_);
  try {
    try {
      perform_actions();
    } catch (const base::Stopped&) {
      throw;
    } catch (const std::exception& failure) {
      base::log(LogLevel::error, "a step of the attempt failed: {}", failure.what());
      tell_policy(&Policy::on_failure, failure.what());
      perform_actions();
    }
  } catch (const base::Stopped&) {
    base::log(LogLevel::info, "the attempt is suspended in round {}, and can be resumed", round_.number);
    judge_.release_device();
    store().note_progress(result_.attempt, progress());
    store().mark_interrupted(task_.op.key, result_.attempt);
    folder_.reset();
    throw;
  }
  judge_.release_device();
  result_.ended_ms = base::now_ms();
  store().finish_attempt(task_.op.key, result_);
  folder_.reset();
  return result_;
}

void Attempt::start_or_resume() {
  const base::LogScope scope(log_context_);
  if (const std::string changes = store().changes_since_cut_off(task_, tools_.plan); !changes.empty())
    events_.on_notice(-1, "starts again, and not from its interrupted attempt: " + changes);
  std::optional<Unfinished> earlier = store().reopen_attempt(task_, tools_.plan);
  result_ = earlier ? earlier->result : tools_.output.begin_attempt(task_);
  folder_ = tools_.output.attempt_folder(task_.op.key, result_.attempt);
  {
    const std::scoped_lock lock(mutex_);
    log_context_.attempt = result_.attempt;
    base::log(LogLevel::info, log_context_, "the attempt's folder is " + folder_->path().native());
  }
  if (!earlier) return policy_.on_started();
  progress_ = earlier->progress;
  traffic_.account.carry_over(earlier->spend);
  if (const fs::path tried = folder_->path() / kTriedFolder; !earlier->best_try && fs::exists(tried))
    earlier->best_try = {sandbox::read_candidate(tried), tools_.judge.verdict(sandbox::Status::passed, "")};
  policy_.on_resumed(*std::move(earlier));
}

void Attempt::perform_actions() {
  const std::stop_token stop = stop_.get_token();
  std::optional<agents::Agent> agent;  // Here, since an agent that an exception destroys keeps its files for later.
  const auto perform = boost::hana::overload(
      [&](Policy::CheckReference) {
        events_.on_activity(round_.number, "checking the reference");
        const auto leases = std::bind_front(&LeaseClient::acquire, &tools_.devices, task_.op.key);
        tell_policy(&Policy::on_reference_checked, tools_.judge.check_reference(task_.op, leases, stop));
      },
      [&](Policy::JudgeGiven) {
        tell_policy(&Policy::on_given_judged,
                    judge_.judge_again(task_.op.given->files, Trigger::round, "the given kernel", stop));
      },
      [&](Policy::SetUpAgent) { set_up_agent(agent); },
      [&](Policy::StartRound) {
        base::log(LogLevel::info, "round {} starts{}", round_.number, policy_.has_passed() ? ", for speed" : "");
        round_began_ms_ = base::now_ms();
        if (policy_.has_passed()) agent->show_best(policy_.best()->candidate);
      },
      [&](Policy::RunAgent how) { tell_policy(&Policy::on_agent_ended, run_agent(*agent, how)); },
      [&](Policy::SaveAgentEnd) {
        progress_.ended_round = round_.number;
        store().note_progress(result_.attempt, progress());
      },
      [&](Policy::JudgeWorkspace) {
        const std::string what = fmt::format("round {}", round_.number);
        Judgement left = judge_.judge(workspace(), {sandbox::Seed::fresh}, Trigger::round, what, stop);
        tell_policy(&Policy::on_workspace_judged, timed_like_the_best(std::move(left), stop));
      },
      [&](Policy::JudgeBestTry) {
        const std::string what = fmt::format("round {}, its best try", round_.number);
        Judgement tried = judge_.judge_again(policy_.best_try()->candidate, Trigger::round, what, stop);
        tell_policy(&Policy::on_best_try_judged, timed_like_the_best(std::move(tried), stop));
      },
      [&](Policy::WaitForProvider) { wait_for_provider(); },
      [&](Policy::CheckCard) { tell_policy(&Policy::on_card_checked, judge_.has_agents_card_failed(stop)); },
      [&](Policy::SaveRound) { save_round(); },
      [&](const Policy::Notify& notice) { events_.on_notice(-1, notice.text); },
      [&](const Policy::EndAgent& end) { end_agent(end.limit, end.reason); },
      [&](const Policy::Finish& finish) { result_.verdict = finish.verdict; },
      [](Policy::Suspend until) {
        if (until == Policy::Suspend::until_disk_has_room) throw OutOfDisk();
        throw base::Stopped();
      });
  while (const std::optional<Policy::Action> action = policy_.take_action()) std::visit(perform, *action);
}

void Attempt::set_up_agent(std::optional<agents::Agent>& agent) {
  judge_.prepare(traffic_.activity, stop_.get_token());
  const auto on_charge = [this, &agent](const agents::Charge& charge) {
    if (const std::scoped_lock lock(mutex_); charge.spend.turns > 0) {
      progress_.session = agent->session();
      progress_.heard_round = round_.number;
    }
    store().add_charge(result_.attempt, charge, progress());
    events_.on_spend(charge.spend);
  };
  agent.emplace(tools_.agent_resources, task_.op, policy_.given() ? policy_.given()->candidate : sandbox::Candidate(),
                folder_->path(), traffic_,
                agents::GatewayHooks{.attempt = result_.attempt,
                                     .session = progress_.session,
                                     .on_try = std::bind_front(&Attempt::answer_try, this),
                                     .on_charge = on_charge,
                                     .on_request_failure = std::bind_front(&Attempt::on_request_failure, this)},
                stop_.get_token());
  agent_started_ = std::chrono::steady_clock::now();
  events_.on_agent_started(std::chrono::milliseconds(progress_.used_ms));
  tell_policy(&Policy::on_agent_ready, sandbox::has_model_file(workspace()));
}

agents::RoundReport Attempt::run_agent(agents::Agent& agent, Policy::RunAgent how) {
  using enum Policy::RunAgent;
  events_.on_activity(round_.number, "agent at work");
  const int card = judge_.card_for_agent(stop_.get_token());
  const std::stop_token end = agent_stop_.get_token();
  if (how == in_new_conversation) agent.forget_conversation();
  agents::RoundReport report = how == start_round    ? agent.run_round(round_.goal, round_.values, card, end)
                               : how == rejoin_round ? agent.rejoin_round(round_.goal, round_.values, card, end)
                                                     : agent.go_on(card, end);
  if (report.outcome.succeeded())
    base::log(LogLevel::info, "the agent is done, after {}", base::count_of(report.traffic.replies, "turn"));
  // If it filled the disk, there is room again, and it has only itself to blame.
  if (report.outcome.end == sandbox::Outcome::End::out_of_disk) round_began_ms_ = base::now_ms() + 1;
  return report;
}

void Attempt::wait_for_provider() {
  const std::string& reason = round_.report.traffic.request_failure.reason;
  base::log(LogLevel::info, "waits {} ms before the agent goes on: {}", round_.wait.count(), reason);
  events_.on_pause(reason);
  events_.on_activity(round_.number, "paused");
  const agents::ActivityMonitor::Wait not_its_time(traffic_.activity, agents::ActivityMonitor::Wait::For::provider);
  base::sleep_for(round_.wait, agent_stop_.get_token());
  tell_policy(&Policy::on_waited);
}

void Attempt::save_round() {
  events_.on_pause("");
  store().add_round(result_.attempt, round_.number, round_.judgement, round_.agent_end, round_.is_best);
  result_.rounds = round_.number;
  if (round_.is_best) result_.best_round = round_.number;
  base::remove_tree(folder_->path() / kTriedFolder);
  tell_policy(&Policy::on_round_saved);
}

void Attempt::on_request_failure(const agents::RequestFailure& failure) {
  using Kind = agents::RequestFailure::Kind;
  const base::LogScope scope(log_context_);
  if (failure.kind == Kind::attempt_budget) return end_agent(Limit::budget, failure.reason);
  if (failure.kind == Kind::campaign_budget) return end_agent(Limit::campaign, failure.reason);
  if (failure.kind == Kind::no_endpoint) return end_agent(Limit::no_endpoint, failure.reason);
  events_.on_request_failure((failure.kind == Kind::repetition ? "" : "provider: ") + failure.reason);
}

agents::TryAnswer Attempt::answer_try(const agents::TryRequest& request, const std::stop_token& stop) try {
  const base::LogScope scope(log_context_);
  if (tools_.agent_resources.drives_cards())
    return {kExitBadInput, "there is no opsmith try here: you hold the card yourself"};
  const std::optional<int> number = request.case_number;
  // Only a fresh seed is timed, or estimated on all cases. It runs the held-out cases too, so nothing that they print
  // may be shown.
  const bool is_timed = !number && policy_.has_passed();
  const sandbox::Judge::Options options{.seed = is_timed ? sandbox::Seed::fresh : sandbox::Seed::fixed,
                                        .case_number = number,
                                        .shows_prints = !is_timed,
                                        .stops_early = true};
  const std::string what = number ? fmt::format("try of case {}", *number) : "try";
  const Judgement tried = timed_like_the_best(
      judge_.judge(workspace(), options, number ? Trigger::one_case : Trigger::agent_try, what, stop), stop);
  if (!number && policy_.is_best_try(tried.verdict)) {
    store().keep_best_try(result_.attempt, round_.number, tried);
    policy_.on_best_try_saved(tried);
  }
  events_.on_activity(round_.number, "agent at work");
  return {exit_code_for(tried.verdict), timed_feedback(tried.verdict),
          base::dump(to_json(is_timed ? without_lists_of_cases(tried.verdict) : tried.verdict), 2)};
} catch (const sandbox::NoSuchCase& refusal) {
  events_.on_activity(round_.number, "agent at work");
  return {kExitBadInput, refusal.what()};
}

Attempt::Judgement Attempt::timed_like_the_best(Judgement judgement, const std::stop_token& stop) {
  if (!policy_.best()) return judgement;
  const auto again = [&](const Judgement& each, const char* what) {
    return [&, what] { return judge_.judge_again(each.candidate, Trigger::agent_try, what, stop).verdict; };
  };
  sandbox::Verdict best = policy_.best()->verdict;
  time_alike({judgement.verdict, again(judgement, "timed again")},
             {best, again(*policy_.best(), "the best version, timed again")});
  policy_.on_best_timed_again(std::move(best));
  return judgement;
}

Progress Attempt::progress() {
  const std::scoped_lock lock(mutex_);
  Progress progress = progress_;
  if (agent_started_) {
    const auto used = std::chrono::steady_clock::now() - *agent_started_ - traffic_.activity.lost_time();
    progress.used_ms += std::chrono::duration_cast<std::chrono::milliseconds>(used).count();
  }
  return progress;
}

}  // namespace opsmith::daemon
