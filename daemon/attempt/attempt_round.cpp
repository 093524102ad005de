// The part of an attempt that sees one round through, over outages and interruptions.

#include "base/time.hpp"
#include "daemon/attempt/attempt.hpp"
#include "daemon/attempt/speed.hpp"

namespace opsmith::daemon {
namespace {

using agents::RequestFailure;
using Finding = agents::Watchdog::Finding;
using namespace std::chrono_literals;
using sandbox::Outcome;

/// In a round. Beyond either, a reply no longer makes up for a refusal, since every conversation may lead to one.
constexpr int kMostRefusals = 20;
constexpr int kMostFreshStarts = 3;

}  // namespace

Attempt::Round Attempt::play(agents::Agent& agent, agents::RoundGoal goal, agents::Profile::Values values) {
  const std::stop_token stop = stop_.get_token();
  values["round"] = std::to_string(++round_);
  began_ms_ = base::now_ms();
  Round round;
  const bool was_cut_off = std::exchange(is_taken_up_, false);
  if (was_cut_off && salvage(round)) return keep(std::move(round));
  const bool rejoins = was_cut_off && progress_.heard_round == round_;
  for (bool is_new = true; is_new || wait_out(round.report.traffic) || try_after_refusal(agent, round);
       is_new = false) {
    events_.on_activity(round_, "agent at work");
    round.device = device_for_agent(stop);
    const std::stop_token end = agent_stop_.get_token();
    round.report = !is_new   ? agent.go_on(round.device, end)
                   : rejoins ? agent.rejoin_round(goal, values, round.device, end)
                             : agent.run_round(goal, values, round.device, end);
    if (stop.stop_requested()) throw base::Stopped();
    round.agent_end = describe_end(round.report);
    if (!round.report.outcome.succeeded()) events_.on_notice(-1, "the agent " + round.agent_end);
    // If it filled the disk, there is room again, and it has only itself to blame.
    if (round.report.outcome.end == Outcome::End::out_of_disk) began_ms_ = base::now_ms() + 1;
    if (tools_.disks.has_been_full_since(began_ms_)) throw OutOfDisk();
    if (round.report.outcome.succeeded() && !round.was_cut_short()) {
      progress_.ended_round = round_;
      tools_.output.store().note_progress(result_.attempt, progress());
    }
    const agents::Traffic& traffic = round.report.traffic;
    if (traffic.replies > 0 && round.refusals < kMostRefusals && round.fresh_starts < kMostFreshStarts)
      round.refusals_in_a_row = 0;
    const bool was_turned_away = traffic.request_failure.kind == RequestFailure::Kind::passing ||
                                 traffic.request_failure.kind == RequestFailure::Kind::refusal;
    if (is_new || !was_turned_away || traffic.replies > 0) judge_round(round);
    if (goal != agents::RoundGoal::optimize && round.judgement.verdict.passed()) break;
  }
  if (std::exchange(request_failures_in_a_row_, 0) > 0) events_.on_pause("");
  return keep(std::move(round));
}

// An agent that was cut off may have been finished. One that cannot be resumed is judged before it is paid for again.
bool Attempt::salvage(Round& round) {
  const bool had_ended = progress_.ended_round == round_;
  if (!had_ended && tools_.agent_resources.driver.remembers()) return false;
  if (!had_ended && !fs::exists(fs::symlink_status(agents::Agent::workspace_in(folder()) / sandbox::kModelFile)) &&
      !best_try_)
    return false;
  round.agent_end = had_ended ? round.report.outcome.describe_end() : "was interrupted";
  round.device = device_for_agent(stop_.get_token());
  judge_round(round);
  return had_ended || round.judgement.verdict.passed();
}

Attempt::Round Attempt::keep(Round round) {
  const bool has_passed = round.judgement.verdict.passed();
  const bool had_passed = best_ && best_->verdict.passed();
  if (stop_.stop_requested()) throw base::Stopped();
  if (!has_passed && tools_.disks.has_been_full_since(began_ms_)) throw OutOfDisk();
  // The campaign's limit costs an operator no round.
  const std::optional<Ending> end = ending();
  if (!has_passed && !had_passed && round.was_cut_short() && end && end->limit == Limit::campaign)
    throw base::Stopped();
  if ((!has_passed || had_passed) && must_wait_for_provider(round)) {
    events_.on_notice(-1, "is kept for the next run, since it lost its model");
    throw base::Stopped();
  }

  const bool is_unchanged = had_passed && round.judgement.candidate == best_->candidate;
  round.is_best = !best_ || (!is_unchanged && improves_on(round.judgement.verdict, best_->verdict));
  tools_.output.store().add_round(result_.attempt, round_, round.judgement, round.agent_end, round.is_best);
  result_.rounds = round_;
  if (round.is_best) {
    best_ = round.judgement;
    result_.best_round = round_;
  }
  best_try_.reset();
  base::remove_tree(folder() / kTriedFolder);
  return round;
}

// Whether the provider cut short an attempt that has something to lose, and might serve it another time.
bool Attempt::must_wait_for_provider(const Round& round) {
  if (!has_earlier_work_ && progress().heard_round == 0 && round_ == 1) return false;
  const std::optional<Ending> end = ending();
  if (end) return end->limit == Limit::no_endpoint && round.was_cut_short();
  const agents::Traffic& traffic = round.report.traffic;
  return traffic.request_failure.kind == RequestFailure::Kind::refusal && round.refusals > 0 && traffic.replies == 0;
}

// A refusal may be for the latest message, or for anything in the history. The workspace is good in either case.
bool Attempt::try_after_refusal(agents::Agent& agent, Round& round) {
  if (round.report.traffic.request_failure.kind != RequestFailure::Kind::refusal || agent_stop_.stop_requested() ||
      !tools_.agent_resources.gateway.provider().is_configured()) {
    return false;
  }
  const bool can_go_on = progress().heard_round > 0 && tools_.agent_resources.driver.remembers();
  if (round.refusals_in_a_row == (can_go_on ? 2 : 1)) return false;
  ++round.refusals;
  const bool forgets = ++round.refusals_in_a_row == 2;
  if (forgets || !can_go_on) ++round.fresh_starts;
  if (forgets) {
    events_.on_notice(-1, "the provider takes no more of this conversation, so another starts in the same workspace");
    agent.forget_conversation();
  }
  return true;
}

// An agent that stopped for want of its model keeps its round, and its place, so that the queue does not drain.
bool Attempt::wait_out(const agents::Traffic& traffic) {
  if (traffic.request_failure.kind != RequestFailure::Kind::passing || agent_stop_.stop_requested()) return false;
  if (traffic.replies > 0) request_failures_in_a_row_ = 0;
  if (request_failures_in_a_row_++ == 0) first_request_failure_ = std::chrono::steady_clock::now();
  if (std::chrono::steady_clock::now() - first_request_failure_ >=
      tools_.agent_resources.gateway.provider().longest_pause) {
    end_agent(Limit::no_endpoint, traffic.request_failure.reason);
    return false;
  }
  events_.on_pause(traffic.request_failure.reason);
  events_.on_activity(round_, "paused");
  const agents::ActivityMonitor::Wait not_its_time(traffic_.activity, agents::ActivityMonitor::Wait::For::provider);
  const auto pause = std::min<std::chrono::milliseconds>(250ms * (1 << std::min(request_failures_in_a_row_, 10)), 2min);
  return base::sleep_for(pause, agent_stop_.get_token());
}

std::string Attempt::describe_end(const agents::RoundReport& report) {
  if (report.traffic.request_failure.kind == RequestFailure::Kind::repetition)
    return "was ended, because " + report.traffic.request_failure.reason;
  if (report.outcome.end == Outcome::End::out_of_disk)
    return "was ended, because it " + report.outcome.describe_end() + "; its largest new files were deleted";
  if (report.outcome.end != Outcome::End::stopped) return report.outcome.describe_end();
  if (const std::optional<Ending> end = ending()) return "was ended: " + end->reason;
  if (report.finding == Finding::lingering) return "was ended, because it stayed after its result";
  return fmt::format("was ended, because nothing had happened for {} s", tools_.agent_resources.stall_limit.count());
}

}  // namespace opsmith::daemon
