#include "daemon/campaign/attempt.hpp"

#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/exit_codes.hpp"

namespace opsmith::daemon {
namespace {

using sandbox::Outcome;
using sandbox::Status;
using sandbox::Verdict;

/// For rounds that a failing card spoiled. An agent that ruins every card must still end.
constexpr int kSpareRounds = 3;

/// The status, the counts and the gist of the message.
std::string in_a_line(const Verdict& verdict) {
  std::string line = name_of(verdict.status);
  if (verdict.cases.total > 0) line += fmt::format(", {}/{} cases", verdict.cases.passed, verdict.cases.total);
  if (verdict.speedup) line += fmt::format(", {:.2f}x", *verdict.speedup);
  return verdict.message.empty() ? line : line + ": " + sandbox::gist(verdict);
}

std::string last_words(const Outcome& outcome) {
  return base::clip(base::trim(outcome.output), base::kKiB);
}

}  // namespace

Attempt::Attempt(const AttemptTools& tools, sandbox::Operator op, AttemptEvents events)
    : tools_(tools), op_(std::move(op)), events_(std::move(events)) {}

void Attempt::interrupt() {
  stop_.request_stop();
  agent_stop_.request_stop();
}

Result Attempt::run() {
  if (const auto salvaged = salvage()) return *salvaged;
  result_ = tools_.output.store().begin_attempt(op_, tools_.plan);
  try {
    result_.verdict = play_rounds();
  } catch (const base::Stopped&) {
    throw;
  } catch (const std::exception& failure) {
    result_.verdict = tools_.judge.verdict(Status::infra_error, failure.what());
  }
  pinned_.reset();
  // The interruption itself may have broken a step.
  if (stop_.stop_requested() && result_.verdict.status == Status::infra_error) throw base::Stopped();
  result_.ended_ms = base::now_ms();
  tools_.output.store().finish_attempt(op_.name, result_);
  return result_;
}

// An agent that was cut off may have been finished, or nearly so. Finding out costs no model call.
std::optional<Result> Attempt::salvage() {
  Store& store = tools_.output.store();
  std::optional<Result> result = store.interrupted_attempt(op_, tools_.plan);
  if (!result || tools_.plan.repeat == Plan::Repeat::all) return std::nullopt;
  const fs::path workspace = agents::Agent::workspace_in(tools_.output.attempt_folder(op_.name, result->attempt));
  if (std::error_code unreadable; !fs::exists(workspace / sandbox::kModelFile, unreadable)) return std::nullopt;

  events_.on_news(-1, "judging what its interrupted attempt left");
  round_ = result->best_round = ++result->rounds;
  const int64_t judging_since_ms = base::now_ms();
  const sandbox::Judge::Judgement judgement = judge(workspace, sandbox::Seed::fresh, stop_.get_token());
  pinned_.reset();
  if (!judgement.verdict.passed()) return std::nullopt;
  store.add_round(result->attempt, round_, judgement, "was interrupted");
  result->verdict = judgement.verdict;
  // The time for which nothing ran is not the attempt's.
  const auto exchanges = tools_.output.recording().list(result->attempt);
  const int64_t last_seen_ms =
      exchanges.empty() ? result->started_ms : tools_.output.recording().load(exchanges.back().id).ended_ms;
  result->ended_ms = last_seen_ms + base::now_ms() - judging_since_ms;
  store.finish_attempt(op_.name, *result);
  return result;
}

Verdict Attempt::play_rounds() {
  const std::stop_token stop = stop_.get_token();
  events_.on_activity(0, "checking the reference");
  const auto leases = [this](const std::stop_token& gone) { return tools_.devices.acquire(op_.name, gone); };
  if (const auto fault = tools_.judge.check_reference(op_, leases, stop)) return *fault;
  if (tools_.plan.pinned) {
    events_.on_activity(0, "waiting for an NPU");
    tools_.crew.drives_cards() ? void(card_for_agent(stop)) : void(lease(stop));
  }

  agents::Agent agent(
      tools_.crew, op_, tools_.output.attempt_folder(op_.name, result_.attempt),
      {.attempt = result_.attempt,
       .on_try = [&](const std::stop_token& gone) { return answer_try(agent.workspace(), gone); },
       .on_provider_error = [&](const std::string& error) { events_.on_news(-1, "provider: " + error); }});
  events_.on_agent_started();

  std::optional<Verdict> best;
  std::string feedback;
  int last_round = tools_.plan.rounds;
  for (round_ = 1; round_ <= last_round; ++round_) {
    events_.on_activity(round_, "agent at work");
    const int device = card_for_agent(stop);
    const agents::RoundReport report = agent.run_round(feedback, device, agent_stop_.get_token());
    if (stop.stop_requested()) throw base::Stopped();
    const bool cut_short = report.outcome.end == Outcome::End::stopped;
    const std::string agent_end =
        cut_short ? fmt::format("was ended at --timeout, after {} s", tools_.plan.attempt_time_limit.count())
                  : report.outcome.describe_end();
    if (!report.outcome.succeeded()) events_.on_news(-1, "the agent " + agent_end);

    const sandbox::Judge::Judgement judgement = judge(agent.workspace(), sandbox::Seed::fresh, stop);
    const Verdict& verdict = judgement.verdict;
    tools_.output.store().add_round(result_.attempt, round_, judgement, agent_end);
    result_.rounds = round_;
    if (!best || verdict.at_least_as_good_as(*best)) {
      best = verdict;
      result_.best_round = round_;
    }

    if (tools_.crew.project && round_ == 1 && report.traffic.requests == 0 && !cut_short) {
      return tools_.judge.verdict(Status::infra_error, "no request of the agent's reached the gateway; it " +
                                                           agent_end + ": " + last_words(report.outcome));
    }
    if (verdict.passed() || verdict.status == Status::infra_error || verdict.status == Status::invalid_reference) {
      return verdict;
    }
    if (const auto outage = find_outage(report, verdict)) return tools_.judge.verdict(Status::infra_error, *outage);
    if (cut_short && best->status == Status::no_candidate) {
      return tools_.judge.verdict(Status::timeout, fmt::format("the agent {}, with no candidate", agent_end));
    }
    if (!report.outcome.succeeded()) best->notes.push_back(fmt::format("in round {}, the agent {}", round_, agent_end));
    if (agent_stop_.stop_requested()) break;
    feedback = sandbox::feedback(verdict);
    if (tools_.crew.drives_cards() && (lease(stop)->device() != device || pinned_card_is_ill(stop))) {
      last_round = std::min(last_round + 1, tools_.plan.rounds + kSpareRounds);
      feedback += "Your card failed during that round, which therefore does not count. You have another card now.\n";
    }
  }
  return *best;
}

std::shared_ptr<sandbox::Lease> Attempt::lease(const std::stop_token& stop) {
  if (!tools_.plan.pinned) return tools_.devices.acquire(op_.name, stop);
  if (pinned_ && pinned_->ailment()) pinned_.reset();
  if (!pinned_) pinned_ = tools_.devices.acquire(op_.name, stop);
  pinned_->reserve(tools_.crew.backend, stop);
  return pinned_;
}

// An agent that drives a dead card leaves nothing that would make the judge look at it.
bool Attempt::pinned_card_is_ill(const std::stop_token& stop) {
  const auto ailment = tools_.crew.backend.find_ailment(lease(stop)->device(), stop);
  if (ailment) std::exchange(pinned_, nullptr)->quarantine(*ailment);
  return ailment.has_value();
}

int Attempt::card_for_agent(const std::stop_token& stop) {
  if (!tools_.crew.drives_cards()) return sandbox::Backend::kNoDevice;
  while (!pinned_ || pinned_->ailment()) pinned_card_is_ill(stop);
  return pinned_->device();
}

sandbox::Judge::Judgement Attempt::judge(const fs::path& workspace, sandbox::Seed seed, const std::stop_token& stop) {
  const std::string what = seed == sandbox::Seed::fixed ? "try" : fmt::format("round {}", round_);
  int device = -1;
  const sandbox::LeaseSource leases = [&](const std::stop_token& gone) {
    events_.on_activity(round_, what + ": waiting for an NPU");
    auto lease = this->lease(gone);
    device = lease->device();
    events_.on_activity(round_, fmt::format("{}: running on NPU {}", what, device));
    return lease;
  };
  events_.on_activity(round_, what + ": building");
  sandbox::Judge::Judgement judgement = tools_.judge.judge(op_, workspace, seed, leases, stop);
  events_.on_news(device, what + ": " + in_a_line(judgement.verdict));
  return judgement;
}

agents::TryAnswer Attempt::answer_try(const fs::path& workspace, const std::stop_token& stop) {
  if (tools_.crew.drives_cards()) return {kExitBadInput, "There is no opsmith try here: you hold the card yourself.\n"};
  const Verdict verdict = judge(workspace, sandbox::Seed::fixed, stop).verdict;
  events_.on_activity(round_, "agent at work");
  return {exit_code_for(verdict), sandbox::feedback(verdict)};
}

// A failure that is not the model's must not count against it, nor stay when the campaign is resumed.
std::optional<std::string> Attempt::find_outage(const agents::RoundReport& report, const Verdict& verdict) const {
  if (!report.traffic.outage.empty()) return "the agent lost its model: " + report.traffic.outage;
  const Outcome& outcome = report.outcome;
  const bool died =
      outcome.end == Outcome::End::signalled || (outcome.end == Outcome::End::exited && outcome.code != 0);
  if (died && report.traffic.requests + report.traffic.tries == 0 && round_ == 1 &&
      verdict.status == Status::no_candidate) {
    return fmt::format("the agent {} before it asked its model anything: {}", outcome.describe_end(),
                       last_words(outcome));
  }
  return std::nullopt;
}

}  // namespace opsmith::daemon
