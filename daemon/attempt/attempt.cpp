#include "daemon/attempt/attempt.hpp"

#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/attempt/speed.hpp"

namespace opsmith::daemon {
namespace {

using agents::RequestFailure;
using sandbox::Outcome;
using sandbox::Status;
using sandbox::Verdict;

/// For rounds that a failing card spoiled. An agent that ruins every card must still end.
constexpr int kSpareRounds = 3;

std::string last_words(const Outcome& outcome) {
  return base::clip(base::trim(outcome.output), base::kKiB);
}

}  // namespace

Attempt::Attempt(const AttemptTools& tools, Task task, AttemptEvents events)
    : tools_(tools),
      op_(std::move(task.op)),
      sample_(task.sample),
      events_(std::move(events)),
      traffic_(tools.agent_resources.gateway.pool(), tools.plan.attempt_budget, tools.campaign_account),
      diagnoser_(find_knowledge(), op_, tools.agent_resources.profile.skill_names()) {}

void Attempt::end_agent(Limit limit, const std::string& reason) {
  {
    const std::scoped_lock lock(mutex_);
    if (ending_) return;
    ending_ = {limit, reason};
  }
  if (limit == Limit::campaign || limit == Limit::no_endpoint) events_.on_halt(reason);
  agent_stop_.request_stop();
}

void Attempt::interrupt() {
  stop_.request_stop();
  agent_stop_.request_stop();
}

Result Attempt::run() {
  begin_or_take_up();
  try {
    result_.verdict = verdict_or_failure();
    pinned_.reset();
    // The interruption itself, or the disk, may have broken a step.
    if (result_.verdict.status == Status::infra_error && stop_.stop_requested()) throw base::Stopped();
    if (result_.verdict.undecided() && tools_.disks.has_been_full_since(began_ms_)) throw OutOfDisk();
  } catch (const base::Stopped&) {
    mark_interrupted();
    throw;
  }
  result_.ended_ms = base::now_ms();
  tools_.output.store().finish_attempt(op_.key, result_);
  folder_.reset();
  return result_;
}

void Attempt::begin_or_take_up() {
  Store& store = tools_.output.store();
  if (const std::string changes = store.changes_since_cut_off({op_, sample_}, tools_.plan); !changes.empty())
    events_.on_notice(-1, "starts again, and not from its interrupted attempt: " + changes);
  std::optional<Unfinished> unfinished = store.reopen_attempt({op_, sample_}, tools_.plan);
  result_ = unfinished ? unfinished->result : tools_.output.begin_attempt({op_, sample_});
  folder_ = tools_.output.attempt_folder(op_.key, result_.attempt);
  if (!unfinished) return;
  is_taken_up_ = has_earlier_work_ = true;
  round_ = result_.rounds;
  progress_ = unfinished->progress;
  earlier_verdicts_ = std::move(unfinished->verdicts);
  traffic_.account.carry_over(unfinished->spend);
  if (result_.best_round > 0)
    best_ = {store.candidate(result_.attempt, result_.best_round), earlier_verdicts_.at(result_.best_round - 1)};
  best_try_ = std::move(unfinished->best_try);
  if (!best_try_ && fs::exists(folder() / kTriedFolder))
    best_try_ = {sandbox::read_candidate(folder() / kTriedFolder), tools_.judge.verdict(Status::passed, "")};
  events_.on_notice(-1, fmt::format("goes on where it was interrupted, after {}", base::count_of(round_, "round")));
}

void Attempt::mark_interrupted() {
  pinned_.reset();
  tools_.output.store().note_progress(result_.attempt, progress());
  tools_.output.store().mark_interrupted(op_.key, result_.attempt);
  folder_.reset();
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

Verdict Attempt::verdict_or_failure() {
  try {
    return work();
  } catch (const base::Stopped&) {
    throw;
  } catch (const std::exception& failure) {
    if (tools_.disks.has_been_full_since(began_ms_)) throw OutOfDisk();
    if (!best_ || !best_->verdict.passed()) return tools_.judge.verdict(Status::infra_error, failure.what());
    best_->verdict.notes.push_back(fmt::format("optimisation broke off: {}", failure.what()));
    return best_->verdict;
  }
}

Verdict Attempt::work() {
  const std::stop_token stop = stop_.get_token();
  events_.on_activity(round_, "checking the reference");
  const auto leases = [this](const std::stop_token& gone) { return tools_.devices.acquire(op_.key, gone); };
  if (const auto fault = best_ ? std::nullopt : tools_.judge.check_reference(op_, leases, stop)) return *fault;
  if (tools_.plan.pinned) {
    events_.on_activity(round_, "waiting for an NPU");
    tools_.agent_resources.drives_cards() ? void(device_for_agent(stop)) : void(lease(stop));
  }

  agents::Agent agent(tools_.agent_resources, op_, folder(), traffic_, hooks(), stop);
  agent_ = &agent;
  agent_started_ = std::chrono::steady_clock::now();
  events_.on_agent_started(std::chrono::milliseconds(progress_.used_ms));
  Verdict verdict = best_ && best_->verdict.passed() ? best_->verdict : make_right(agent);
  if (!verdict.passed()) return verdict;
  make_fast(agent);
  return best_->verdict;
}

agents::GatewayHooks Attempt::hooks() {
  return {.attempt = result_.attempt,
          .session = progress_.session,
          .on_try = std::bind_front(&Attempt::answer_try, this),
          .on_charge =
              [this](const agents::Charge& charge) {
                if (const std::scoped_lock lock(mutex_); charge.spend.turns > 0) {
                  progress_.session = agent_->session();
                  progress_.heard_round = round_;
                }
                tools_.output.store().add_charge(result_.attempt, charge, progress());
                events_.on_spend(charge.spend);
              },
          .on_request_failure =
              [this](const RequestFailure& request_failure) {
                if (request_failure.kind == RequestFailure::Kind::attempt_budget)
                  return end_agent(Limit::budget, request_failure.reason);
                if (request_failure.kind == RequestFailure::Kind::campaign_budget)
                  return end_agent(Limit::campaign, request_failure.reason);
                if (request_failure.kind == RequestFailure::Kind::no_endpoint)
                  return end_agent(Limit::no_endpoint, request_failure.reason);
                events_.on_notice(-1, (request_failure.kind == RequestFailure::Kind::repetition ? "" : "provider: ") +
                                          request_failure.reason);
              }};
}

Verdict Attempt::make_right(agents::Agent& agent) {
  const std::stop_token stop = stop_.get_token();
  std::string feedback(round_ > 0 ? base::trim(sandbox::feedback(earlier_verdicts_.back())) : "");
  int last_round = tools_.plan.rounds;
  std::vector<std::string> notes;
  bool was_cut_short = false;
  while (round_ == 0 || (round_ < last_round && may_go_on())) {
    const Round round =
        play(agent, round_ == 0 ? agents::RoundGoal::task : agents::RoundGoal::retry, {{"feedback", feedback}});
    const Verdict& verdict = round.judgement.verdict;
    if (tools_.agent_resources.project && round_ == 1 && progress_.heard_round + round.report.traffic.requests == 0 &&
        !ending()) {
      return tools_.judge.verdict(Status::infra_error, "no request of the agent's reached the gateway; it " +
                                                           round.agent_end + ": " + last_words(round.report.outcome));
    }
    if (verdict.passed() || verdict.status == Status::infra_error || verdict.status == Status::invalid_reference) {
      return verdict;
    }
    if (const auto outage = find_outage(round)) return tools_.judge.verdict(Status::infra_error, *outage);
    if (!round.report.outcome.succeeded() || round.report.hit_a_limit())
      notes.push_back(fmt::format("in round {}, the agent {}", round_, round.agent_end));
    was_cut_short = round.was_cut_short();
    feedback = base::trim(sandbox::feedback(verdict));
    if (round.report.hit_a_limit()) feedback += "\nThat round " + round.agent_end + ".";
    if (!ending() && tools_.agent_resources.drives_cards() &&
        (lease(stop)->device() != round.device || pinned_device_is_unhealthy(stop))) {
      last_round = std::min(last_round + 1, tools_.plan.rounds + kSpareRounds);
      feedback += "\nYour card failed during that round, which therefore does not count. You have another card now.";
    }
  }

  Verdict verdict = best_->verdict;
  // A limit that passed while the last round was being judged has cost it nothing.
  const std::optional<Ending> end = was_cut_short || round_ < last_round ? ending() : std::nullopt;
  if (end && (end->limit == Limit::campaign || end->limit == Limit::no_endpoint)) throw base::Stopped();
  if (end && end->limit == Limit::time && verdict.status == Status::no_candidate) {
    return tools_.judge.verdict(Status::timeout, fmt::format("the agent was ended with no candidate: {}", end->reason));
  }
  if (end && (notes.empty() || !notes.back().ends_with(end->reason))) notes.push_back(end->reason);
  verdict.notes.insert(verdict.notes.end(), notes.begin(), notes.end());
  return verdict;
}

// A failure that is not the model's must not count against it, nor stay when the campaign is resumed.
std::optional<std::string> Attempt::find_outage(const Round& round) {
  const agents::Traffic& traffic = round.report.traffic;
  const std::optional<Ending> end = ending();
  if (end && end->limit == Limit::campaign) return std::nullopt;
  if (end && end->limit == Limit::no_endpoint) return "the agent lost its model: " + end->reason;
  if (traffic.request_failure.kind == RequestFailure::Kind::passing ||
      traffic.request_failure.kind == RequestFailure::Kind::refusal) {
    return "the agent lost its model: " + traffic.request_failure.reason;
  }
  const Outcome& outcome = round.report.outcome;
  const bool died =
      outcome.end == Outcome::End::signalled || (outcome.end == Outcome::End::exited && outcome.code != 0);
  if (died && traffic.requests + traffic.tries + progress_.heard_round == 0 && round_ == 1 &&
      round.judgement.verdict.status == Status::no_candidate) {
    return fmt::format("the agent {} before it asked its model anything: {}", outcome.describe_end(),
                       last_words(outcome));
  }
  return std::nullopt;
}

void Attempt::make_fast(agents::Agent& agent) {
  const Plan& plan = tools_.plan;
  if (!plan.optimises()) return;
  const auto since_the_pass = earlier_verdicts_.end() - std::ranges::find_if(earlier_verdicts_, &Verdict::passed);
  const std::string goal = plan.target_speedup > 0
                               ? fmt::format("The target is {:g}x the reference's speed.", plan.target_speedup)
                               : "Only a gain beyond the timing's noise counts.";
  std::string feedback = sandbox::feedback(best_->verdict) + timing_table(best_->verdict);
  for (auto number = std::max<ptrdiff_t>(since_the_pass, 1); number <= plan.optimize_rounds && may_go_on(); ++number) {
    if (plan.target_speedup > 0 && best_->verdict.speedup.value_or(0) >= plan.target_speedup) return;
    agent.show_best(best_->candidate);
    const Round round = play(agent, agents::RoundGoal::optimize,
                             {{"feedback", std::string(base::trim(feedback))},
                              {"goal", goal},
                              {"optimize_round", std::to_string(number)},
                              {"optimize_rounds", std::to_string(plan.optimize_rounds)}});
    if (const auto outage = find_outage(round))
      return best_->verdict.notes.push_back("optimisation broke off: " + *outage);
    feedback = speed_feedback(round);
    if (round.report.hit_a_limit()) feedback += "\nThat round " + round.agent_end + ".";
    events_.on_notice(-1, fmt::format("round {}: {}", round_, round.is_best ? "the best so far" : "no gain"));
  }
}

std::string Attempt::speed_feedback(const Round& round) const {
  const Verdict& left = round.of_workspace;
  std::string text = sandbox::feedback(left) + timing_table(left);
  if (round.is_best && left.speedup == best_->verdict.speedup) return text + "That is your best so far.";
  if (left.timing && best_->verdict.timing) {
    text += fmt::format("That is no gain, where one must exceed {:.1f}% of noise. ",
                        100 * noise_between(left, best_->verdict));
  }
  if (best_->verdict.speedup) text += fmt::format("Your best version stands, at {:.2f}x.\n", *best_->verdict.speedup);
  return left.timing ? text : text + timing_table(best_->verdict);
}

std::optional<Attempt::Ending> Attempt::ending() {
  const std::scoped_lock lock(mutex_);
  return ending_;
}

bool Attempt::may_go_on() {
  if (const std::string own = traffic_.account.exhausted(); !own.empty())
    end_agent(Limit::budget, "the attempt's " + own + " is spent");
  if (const std::string all = traffic_.campaign.exhausted(); !all.empty())
    end_agent(Limit::campaign, "the campaign's " + all + " is spent");
  return !ending();
}

}  // namespace opsmith::daemon
