// In the order of an attempt's life: its start, one round, what follows a round, and its end.

#include "daemon/attempt/attempt_policy.hpp"

#include "base/text.hpp"
#include "daemon/attempt/optimisation_prompt.hpp"
#include "daemon/attempt/speed.hpp"

namespace opsmith::daemon {
namespace {

using agents::RoundGoal;
using sandbox::Status;
using sandbox::Verdict;
using End = sandbox::Outcome::End;
using Fault = agents::RequestFailure::Kind;
using namespace std::chrono_literals;

/// For rounds that a failing card spoiled. An agent that ruins every card must still end.
constexpr int kSpareRounds = 3;
/// In a round. Beyond either, a reply no longer makes up for a refusal, since every conversation may lead to one.
constexpr int kMostRefusals = 20;
constexpr int kMostFreshStarts = 3;

bool was_turned_away(const agents::Traffic& traffic) {
  return traffic.request_failure.kind == Fault::transient || traffic.request_failure.kind == Fault::refusal;
}

bool was_cut_short(const agents::RoundReport& report) {
  return report.outcome.end == End::stopped || report.traffic.request_failure.kind != Fault::none;
}

std::string last_output(const agents::RoundReport& report) {
  return base::clip(base::trim(report.outcome.output), base::kKiB);
}

/// Only the latest, since a prompt travels as one argument.
std::string list_of_rounds(const std::vector<std::string>& history) {
  constexpr ptrdiff_t kMostRoundsListed = 12;
  if (history.empty()) return "";
  return "Earlier rounds:\n" +
         base::join({history.end() - std::min(std::ssize(history), kMostRoundsListed), history.end()}, "\n");
}

}  // namespace

std::optional<AttemptPolicy::Action> AttemptPolicy::take_action() {
  if (actions_.empty()) return std::nullopt;
  Action action = std::move(actions_.front());
  actions_.pop_front();
  return action;
}

void AttemptPolicy::on_resumed(Unfinished earlier) {
  round_.number = earlier.result.rounds;
  interrupted_round_ = round_.number + 1;
  had_agent_ended_ = earlier.progress.ended_round == interrupted_round_;
  best_try_ = std::move(earlier.best_try);
  act(Notify{"goes on where it was interrupted, after " + base::count_of(round_.number, "round")});
  given_ = earlier.given;
  best_ = earlier.result.best_round == 0 ? given_ : earlier.rounds.at(earlier.result.best_round - 1);
  if (!best_) return act(CheckReference{});
  recall_optimisation_rounds(earlier);
  const Verdict& latest = earlier.rounds.empty() ? best_->verdict : earlier.rounds.back().verdict;
  feedback_ = has_passed() ? timed_feedback(best_->verdict) : sandbox::feedback(latest);
  act(SetUpAgent{});
}

void AttemptPolicy::recall_optimisation_rounds(const Unfinished& earlier) {
  const Judgement* best = given_ && given_->verdict.passed() ? &*given_ : nullptr;
  for (int number = 1; number <= std::ssize(earlier.rounds); ++number) {
    const Judgement& round = earlier.rounds[number - 1];
    if (best == nullptr) {
      first_passing_round_ = number;
      if (round.verdict.passed()) best = &round;
      continue;
    }
    const int last_kept = earlier.result.best_round;
    const bool is_kept = number == last_kept || (number < last_kept && improves_on(round.verdict, best->verdict));
    history_.push_back(describe_optimisation_round(number, *best, round, is_kept));
    if (is_kept) best = &round;
  }
}

void AttemptPolicy::on_reference_checked(std::optional<Verdict> fault) {
  if (fault) return finish(*std::move(fault));
  settings_.has_given_kernel ? act(JudgeGiven{}) : act(SetUpAgent{});
}

void AttemptPolicy::on_given_judged(Judgement judgement) {
  const Status status = judgement.verdict.status;
  if (status == Status::infra_error || status == Status::invalid_reference) return finish(judgement.verdict);
  if (status != Status::passed && seen_.is_interrupted) return act(Suspend::until_next_run);
  if (status != Status::passed && seen_.disk_was_full) return act(Suspend::until_disk_has_room);
  judgement.verdict.notes.emplace_back(kIsTheGivenKernel);
  round_ = {.judgement = std::move(judgement), .is_best = true};
  act(SaveRound{});
}

void AttemptPolicy::after_given_kernel() {
  given_ = best_;
  feedback_ = timed_feedback(given_->verdict);
  act(SetUpAgent{});
}

void AttemptPolicy::on_agent_ready(bool has_model_file) {
  has_interrupted_work_ = has_model_file || best_try_;
  next_round();
}

void AttemptPolicy::next_round() {
  if (!best_) return start_round(RoundGoal::task, {});
  if (has_passed()) return next_optimisation_round();
  round_.number < last_round_&& may_go_on() ? start_round(RoundGoal::retry, {}) : give_up();
}

void AttemptPolicy::next_optimisation_round() {
  const Verdict& best = best_->verdict;
  const int number = round_.number + 1 - first_passing_round_;
  const double target = settings_.target_speedup;
  if (number > settings_.optimize_rounds || !may_go_on() || (target > 0 && best.speedup >= target)) return finish(best);
  if (is_at_its_floor(best)) {
    act(Notify{"its estimate is near the floor, so no further round could gain much"});
    return finish(best);
  }
  start_round(RoundGoal::optimize,
              {{"goal", best.estimate ? "Only a lower estimate counts, and only if the kernel refuses no more shapes."
                        : target > 0  ? fmt::format("The target is {:g}x the reference's speed.", target)
                                      : "Only a gain beyond the timing's noise counts."},
               {"bottleneck", describe_bottleneck(best, feedback_)},
               {"history", list_of_rounds(history_)},
               {"skill", skill_for_bottleneck(best)},
               {"optimize_round", std::to_string(number)},
               {"optimize_rounds", std::to_string(settings_.optimize_rounds)}});
}

void AttemptPolicy::start_round(RoundGoal goal, agents::Profile::Values values) {
  round_ = {.number = round_.number + 1, .goal = goal, .values = std::move(values)};
  round_.values.emplace("round", std::to_string(round_.number));
  round_.values.emplace("feedback", base::trim(feedback_));
  act(StartRound{});
  // An agent that was cut off may have been finished. One that cannot be resumed is judged before it is paid for again.
  const bool may_be_finished = had_agent_ended_ || (has_interrupted_work_ && !settings_.agent_remembers);
  if (round_.number != interrupted_round_ || !may_be_finished) return run_agent();
  round_.agent_end = had_agent_ended_ ? round_.report.outcome.describe_end() : "was interrupted";
  act(JudgeWorkspace{});
}

void AttemptPolicy::run_agent(bool forgets) {
  if (round_.agent_runs++ > 0) return act(forgets ? RunAgent::in_new_conversation : RunAgent::go_on);
  const bool rejoins = round_.number == interrupted_round_ && seen_.heard_round == round_.number;
  act(rejoins ? RunAgent::rejoin_round : RunAgent::start_round);
}

bool AttemptPolicy::is_best_try(const Verdict& verdict) const {
  const auto& rival = best_try_ && !are_timed_differently(verdict, best_try_->verdict) ? best_try_ : best_;
  return verdict.passed() && (!has_passed() || improves_on(verdict, rival->verdict));
}

void AttemptPolicy::on_agent_ended(agents::RoundReport report) {
  if (seen_.is_interrupted) return act(Suspend::until_next_run);
  round_.report = std::move(report);
  round_.agent_end = describe_agent_end();
  const auto& [outcome, traffic, finding] = round_.report;
  if (!outcome.succeeded()) act(Notify{"the agent " + round_.agent_end});
  if (seen_.disk_was_full) return act(Suspend::until_disk_has_room);
  if (outcome.succeeded() && !was_cut_short(round_.report)) act(SaveAgentEnd{});
  if (traffic.replies > 0 && round_.refusals < kMostRefusals && round_.fresh_starts < kMostFreshStarts)
    round_.refusals_in_a_row = 0;
  const bool is_already_judged = round_.agent_runs > 1 && was_turned_away(traffic) && traffic.replies == 0;
  is_already_judged ? after_judging() : act(JudgeWorkspace{});
}

// A better try is judged afresh, since the best of several timings is likely to be a lucky one.
void AttemptPolicy::on_workspace_judged(Judgement judgement) {
  round_.judgement = with_verdict_of_given(std::move(judgement));
  const Verdict& left = round_.of_workspace = round_.judgement.verdict;
  const bool has_rival = best_try_ && best_try_->candidate != round_.judgement.candidate &&
                         (beats_workspace(best_try_->verdict) || are_timed_differently(best_try_->verdict, left));
  has_rival ? act(JudgeBestTry{}) : after_judging();
}

void AttemptPolicy::on_best_try_judged(Judgement tried) {
  tried = with_verdict_of_given(std::move(tried));
  if (tried.verdict.passed() && beats_workspace(tried.verdict)) {
    round_.judgement = std::move(tried);
    round_.judgement.verdict.notes.emplace_back(kChangedAfterTry);
  }
  after_judging();
}

// A given kernel that failed is still wrong if it passes on other values, and no agent has repaired it.
AttemptPolicy::Judgement AttemptPolicy::with_verdict_of_given(Judgement judgement) const {
  const bool is_given = given_ && judgement.candidate == given_->candidate;
  if (is_given && judgement.verdict.passed() && !given_->verdict.passed()) judgement = *given_;
  return judgement;
}

// The workspace may be the faster of the two and yet no gain, as when it refuses more shapes.
bool AttemptPolicy::beats_workspace(const Verdict& tried) const {
  return improves_on(tried, round_.of_workspace) ||
         (has_passed() && improves_on(tried, best_->verdict) && !improves_on(round_.of_workspace, best_->verdict));
}

void AttemptPolicy::after_judging() {
  const bool passes = round_.judgement.verdict.passed();
  const bool is_untouched = best_ && round_.judgement.candidate == best_->candidate;
  if (round_.agent_runs == 0) return (passes && !is_untouched) || had_agent_ended_ ? end_round() : run_agent();
  if ((passes && !has_passed()) || must_agent_stop() || !was_turned_away(round_.report.traffic)) return end_round();
  round_.report.traffic.request_failure.kind == Fault::transient ? wait_for_provider() : retry_after_refusal();
}

// An agent that stopped for want of its model keeps its round, and its place, so that the queue does not drain.
void AttemptPolicy::wait_for_provider() {
  if (round_.report.traffic.replies > 0) round_.waits_in_a_row = 0;
  if (round_.waits_in_a_row++ == 0) round_.waiting_since = seen_.now;
  round_.wait = std::min<std::chrono::milliseconds>(250ms * (1 << std::min(round_.waits_in_a_row, 10)), 2min);
  if (seen_.now - round_.waiting_since < settings_.longest_pause) return act(WaitForProvider{});
  end_agent(Limit::no_endpoint, round_.report.traffic.request_failure.reason);
  end_round();
}

// A refusal may be for the latest message, or for anything in the history. The workspace is good in either case.
void AttemptPolicy::retry_after_refusal() {
  const bool can_go_on = seen_.heard_round > 0 && settings_.agent_remembers;
  if (!settings_.has_provider || round_.refusals_in_a_row == (can_go_on ? 2 : 1)) return end_round();
  ++round_.refusals;
  const bool forgets = ++round_.refusals_in_a_row == 2;
  if (forgets || !can_go_on) ++round_.fresh_starts;
  if (forgets) act(Notify{"the provider takes no more of this conversation, so another starts in the same workspace"});
  run_agent(forgets);
}

void AttemptPolicy::end_round() {
  const auto& [candidate, verdict, cases, trace] = round_.judgement;
  const agents::Traffic& traffic = round_.report.traffic;
  if (seen_.is_interrupted) return act(Suspend::until_next_run);
  if (!verdict.passed() && seen_.disk_was_full) return act(Suspend::until_disk_has_room);
  // The campaign's limit costs an operator no round.
  if (!verdict.passed() && !has_passed() && was_cut_short(round_.report) && has_hit(Limit::campaign))
    return act(Suspend::until_next_run);
  // Nor does a provider that might serve it another time.
  const bool has_work_to_lose = interrupted_round_ > 0 || seen_.heard_round > 0 || round_.number > 1 || has_passed();
  const bool lost_model =
      seen_.limit ? has_hit(Limit::no_endpoint) && was_cut_short(round_.report)
                  : traffic.request_failure.kind == Fault::refusal && round_.refusals > 0 && traffic.replies == 0;
  if ((!verdict.passed() || has_passed()) && has_work_to_lose && lost_model) {
    act(Notify{"is kept for the next run, since it lost its model"});
    return act(Suspend::until_next_run);
  }
  const bool is_unchanged =
      (has_passed() && candidate == best_->candidate) || (given_ && candidate == given_->candidate);
  round_.is_best = !best_ || (!is_unchanged && improves_on(verdict, best_->verdict));
  act(SaveRound{});
}

void AttemptPolicy::on_round_saved() {
  const auto& [outcome, traffic, finding] = round_.report;
  const Verdict& verdict = round_.judgement.verdict;
  if (round_.goal == RoundGoal::optimize)
    history_.push_back(describe_optimisation_round(round_.number, *best_, round_.judgement, round_.is_best));
  if (round_.is_best) best_ = round_.judgement;
  if (round_.number == 0) return after_given_kernel();
  best_try_.reset();
  if (round_.goal == RoundGoal::optimize) return after_optimisation_round();
  if (settings_.is_hosted_project && round_.number == 1 && seen_.heard_round + traffic.requests == 0 && !seen_.limit) {
    return finish(settings_.make_verdict(
        Status::infra_error,
        "no request of the agent's reached the gateway; it " + round_.agent_end + ": " + last_output(round_.report)));
  }
  if (verdict.passed()) {
    first_passing_round_ = round_.number;
    feedback_ = timed_feedback(verdict);
    return next_round();
  }
  if (verdict.status == Status::infra_error || verdict.status == Status::invalid_reference) return finish(verdict);
  if (const auto outage = find_outage()) return finish_early(*outage);
  if (!outcome.succeeded() || round_.report.hit_a_limit())
    notes_.push_back(fmt::format("in round {}, the agent {}", round_.number, round_.agent_end));
  feedback_ = base::trim(sandbox::feedback(verdict));
  if (round_.report.hit_a_limit()) feedback_ += "\nThat round " + round_.agent_end + ".";
  settings_.agent_drives_card && !seen_.limit ? act(CheckCard{}) : next_round();
}

void AttemptPolicy::on_card_checked(bool has_failed) {
  if (has_failed) {
    last_round_ = std::min(last_round_ + 1, settings_.rounds + kSpareRounds);
    feedback_ += "\nYour card failed during that round, which therefore does not count. You have another card now.";
  }
  next_round();
}

void AttemptPolicy::after_optimisation_round() {
  if (const auto outage = find_outage()) return finish_early(*outage);
  feedback_ = speed_feedback(round_.of_workspace, best_->verdict, round_.is_best);
  if (round_.report.hit_a_limit()) feedback_ += "\nThat round " + round_.agent_end + ".";
  act(Notify{fmt::format("round {}: {}", round_.number, round_.is_best ? "the best so far" : "no gain")});
  next_round();
}

void AttemptPolicy::give_up() {
  // A limit that passed while the last round was being judged has cost it nothing.
  if (seen_.limit && (was_cut_short(round_.report) || round_.number < last_round_)) {
    const std::string& reason = seen_.limit->reason;
    if (has_hit(Limit::campaign) || has_hit(Limit::no_endpoint)) return act(Suspend::until_next_run);
    if (has_hit(Limit::time) && best_->verdict.status == Status::no_candidate)
      return finish(settings_.make_verdict(Status::timeout, "the agent was ended with no candidate: " + reason));
    if (notes_.empty() || !notes_.back().ends_with(reason)) notes_.push_back(reason);
  }
  best_->verdict.notes.insert(best_->verdict.notes.end(), notes_.begin(), notes_.end());
  finish(best_->verdict);
}

void AttemptPolicy::on_failure(const std::string& what) {
  actions_.clear();
  seen_.disk_was_full ? act(Suspend::until_disk_has_room) : finish_early(what);
}

void AttemptPolicy::finish_early(const std::string& trouble) {
  if (!has_passed()) return finish(settings_.make_verdict(Status::infra_error, trouble));
  best_->verdict.notes.push_back("optimisation broke off: " + trouble);
  finish(best_->verdict);
}

// The interruption itself, or the disk, may have broken a step.
void AttemptPolicy::finish(Verdict verdict) {
  if (verdict.status == Status::infra_error && seen_.is_interrupted) return act(Suspend::until_next_run);
  verdict.undecided() && seen_.disk_was_full ? act(Suspend::until_disk_has_room) : act(Finish{std::move(verdict)});
}

bool AttemptPolicy::may_go_on() {
  if (!seen_.spent_budget.empty()) end_agent(Limit::budget, "the attempt's " + seen_.spent_budget + " is spent");
  if (!seen_.spent_campaign_budget.empty())
    end_agent(Limit::campaign, "the campaign's " + seen_.spent_campaign_budget + " is spent");
  return !seen_.limit;
}

void AttemptPolicy::end_agent(Limit limit, const std::string& reason) {
  if (!seen_.limit) act(seen_.limit.emplace(EndAgent{limit, reason}));
}

// A failure that is not the model's must not count against it, nor stay when the campaign is resumed.
std::optional<std::string> AttemptPolicy::find_outage() const {
  const auto& [outcome, traffic, finding] = round_.report;
  if (has_hit(Limit::campaign)) return std::nullopt;
  if (has_hit(Limit::no_endpoint)) return "the agent lost its model: " + seen_.limit->reason;
  if (was_turned_away(traffic)) return "the agent lost its model: " + traffic.request_failure.reason;
  const bool died = outcome.end == End::signalled || (outcome.end == End::exited && outcome.code != 0);
  const bool did_nothing = traffic.requests + traffic.tries + seen_.heard_round == 0 &&
                           (round_.judgement.verdict.status == Status::no_candidate ||
                            (given_ && round_.judgement.candidate == given_->candidate));
  if (!died || !did_nothing || round_.number > 1) return std::nullopt;
  return "the agent " + outcome.describe_end() + " before it asked its model anything: " + last_output(round_.report);
}

std::string AttemptPolicy::describe_agent_end() const {
  const auto& [outcome, traffic, finding] = round_.report;
  if (traffic.request_failure.kind == Fault::repetition) return "was ended, because " + traffic.request_failure.reason;
  if (outcome.end == End::out_of_disk)
    return "was ended, because it " + outcome.describe_end() + "; its largest new files were deleted";
  if (outcome.end != End::stopped) return outcome.describe_end();
  if (seen_.limit) return "was ended: " + seen_.limit->reason;
  if (finding == agents::Watchdog::Finding::lingering) return "was ended, because it stayed after its result";
  return fmt::format("was ended, because nothing had happened for {} s", settings_.stall_limit.count());
}

}  // namespace opsmith::daemon
