#include "daemon/attempt/attempt_judge.hpp"

#include "sandbox/operators/agent_task_files.hpp"

namespace opsmith::daemon {
namespace {

/// The status, the counts and the gist of the message.
std::string in_a_line(const sandbox::Verdict& verdict) {
  std::string line = name_of(verdict.status);
  if (verdict.cases.total > 0) line += fmt::format(", {}/{} cases", verdict.cases.passed, verdict.cases.total);
  if (verdict.speedup) line += fmt::format(", {:.2f}x", *verdict.speedup);
  if (verdict.estimate) line += fmt::format(", estimate {:.1f} us", verdict.estimate->microseconds);
  return verdict.message.empty() ? line : line + ": " + sandbox::gist(verdict);
}

}  // namespace

AttemptJudge::AttemptJudge(const AttemptTools& tools, const PlannedOperator& op, const AttemptEvents& events,
                           const int& round)
    : tools_(tools),
      op_(op),
      events_(events),
      round_(round),
      diagnoser_(find_knowledge(), op, tools.agent_resources.profile.skill_names()) {}

void AttemptJudge::prepare(agents::ActivityMonitor& activity, const std::stop_token& stop) {
  if (tools_.plan.pinned) {
    events_.on_activity(round_, "waiting for an NPU");
    tools_.agent_resources.drives_cards() ? void(card_for_agent(stop)) : void(lease(stop));
  }
  activity_ = &activity;
}

std::shared_ptr<sandbox::Lease> AttemptJudge::lease(const std::stop_token& stop) {
  std::optional<agents::ActivityMonitor::Wait> not_its_time;
  if (activity_ != nullptr) not_its_time.emplace(*activity_, agents::ActivityMonitor::Wait::For::card);
  if (pinned_ && pinned_->health_problem()) pinned_.reset();
  std::shared_ptr<sandbox::Lease> lease = pinned_ ? pinned_ : tools_.devices.acquire(op_.key, stop);
  if (tools_.plan.pinned) pinned_ = lease;
  lease->reserve(tools_.agent_resources.backend, stop);
  return lease;
}

bool AttemptJudge::quarantine_if_unhealthy(const std::stop_token& stop) {
  const auto health_problem = tools_.agent_resources.backend.check_device_health(lease(stop)->device(), stop);
  if (health_problem) std::exchange(pinned_, nullptr)->quarantine(*health_problem);
  return health_problem.has_value();
}

int AttemptJudge::card_for_agent(const std::stop_token& stop) {
  if (!tools_.agent_resources.drives_cards()) return sandbox::Backend::kNoDevice;
  while (!pinned_ || pinned_->health_problem()) quarantine_if_unhealthy(stop);
  return agents_card_ = pinned_->device();
}

// An agent that drives a dead card leaves nothing that would make the judge look at it.
bool AttemptJudge::has_agents_card_failed(const std::stop_token& stop) {
  return lease(stop)->device() != agents_card_ || quarantine_if_unhealthy(stop);
}

AttemptJudge::Judgement AttemptJudge::judge(const fs::path& sources, const sandbox::Judge::Options& options,
                                            Trigger trigger, const std::string& what, const std::stop_token& stop) {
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

AttemptJudge::Judgement AttemptJudge::judge_again(const sandbox::Candidate& sources, Trigger trigger,
                                                  const std::string& what, const std::stop_token& stop) {
  const base::ScratchDir copy(tools_.plan.scratch_folder(), "again-");
  sandbox::write_candidate(sources, copy.path());
  return judge(copy.path(), {sandbox::Seed::fresh}, trigger, what, stop);
}

}  // namespace opsmith::daemon
