#include "daemon/setup/reward_resources.hpp"

#include "base/hash.hpp"
#include "base/headroom.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "daemon/attempt/failure_diagnoser.hpp"
#include "daemon/service/control_socket.hpp"
#include "daemon/setup/agent_options.hpp"

namespace opsmith::daemon {
namespace {

fs::path rewards_folder() {
  const fs::path folder = base::opsmith_home() / "rewards";
  fs::create_directories(folder);
  fs::permissions(folder, fs::perms::owner_all);
  return fs::canonical(folder);
}

/// Kept, so that a group has the same inputs after a restart.
std::string secret_of_inputs() {
  const fs::path file = rewards_folder() / "secret";
  if (!fs::exists(file)) base::write_atomically(file, base::random_hex(16));
  return base::read_file(file);
}

Machine::Site site_for_rewards(const RewardOptions& options) {
  Machine::Site site{.devices = {options.devices.devices.begin(), options.devices.devices.end()},
                     .secrets = files_with_keys(options.config),
                     .device_locks = control_folder(),
                     .has_cluster = options.devices.cluster.has_value(),
                     .references = {options.benchmark}};
  site.secrets.insert(site.secrets.end(),
                      {control_folder(), rewards_folder(), find_knowledge().own_cases(), find_knowledge().summaries()});
  return site;
}

/// One for each core builds, while one for each device runs.
size_t judgements_at_once(const messages::JoinRewards& devices) {
  return base::usable_cores() + (devices.cluster ? devices.cluster->most_workers : devices.devices.size());
}

std::string digest_of_reward_settings(const RewardOptions& options, Machine& machine) {
  const sandbox::JudgeSettings& judging = options.judging.settings;
  const RewardWeights& weights = options.config.reward;
  const sandbox::ExecutionContext& execution = machine.execution();
  return base::digest(
      {base::dump(to_json(machine.judge().verdict(sandbox::Status::passed, ""))), execution.python.identity(),
       fmt::format("{} {} {} {} {} {}", OPSMITH_VERSION,
                   fs::last_write_time(sandbox::Installation::locate().program).time_since_epoch().count(),
                   judging.run_time_limit.count(), judging.max_case_bytes, judging.precheck,
                   options.judging.keeps_full_sizes),
       fmt::format("{} {} {} {} {} {} {}", weights.cheat, weights.compile_error, weights.fault, weights.wrong,
                   weights.nearly_right, weights.passed, weights.fastest)});
}

}  // namespace

RewardResources::RewardResources(const RewardOptions& options, base::Fd coordinator)
    : machine_(options.judging, site_for_rewards(options)),
      scratch_(machine_.execution().cache / "scratch"),
      coordinator_(std::move(coordinator)),
      leases_({.send = [this](const Message& message) { coordinator_.send(message); },
               .has_recovered =
                   [this](int device, const std::stop_token& stop) {
                     return !machine_.backend().check_device_health(device, stop);
                   }}),
      judge_({.judge = machine_.judge(),
              .operators = options.operators,
              .leases = std::bind_front(&RewardResources::lease, this),
              .scratch = scratch_.path(),
              .secret = secret_of_inputs(),
              .weights = options.config.reward},
             find_knowledge()) {
  if (RemoteBackend* remote = machine_.remote())
    remote->remote_tasks().connect([this](const Message& message) { coordinator_.send(message); });
  coordinator_.send(options.devices);
  queue_.emplace(rewards_folder() / "judgements.db",
                 JudgementQueue::Settings{judgements_at_once(options.devices), options.capacity,
                                          std::bind_front(&RewardJudge::judge, &judge_)});
  service_.emplace(RewardService{*queue_, options.operators, digest_of_reward_settings(options, machine_)});
  coordinator_.listen([this](const Message& message) { handle(message); });
}

RewardResources::~RewardResources() {
  coordinator_.listen({});
}

// A cluster's workers are reached through the coordinator, so it must go on until their tasks have ended.
void RewardResources::handle(const Message& message) {
  if (leases_.handle(message) || (machine_.remote() != nullptr && machine_.remote()->remote_tasks().handle(message)))
    return;
  if (const auto* notice = message.as<messages::Notice>()) {
    const base::LogScope scope(notice->device);
    base::log(base::LogLevel::info, "rewards: {}", notice->text);
  } else if (message.is<messages::Stop>() && !stopping_.joinable()) {
    stopping_ = std::jthread([this] {
      queue_->stop();
      coordinator_.hang_up();
    });
  }
}

std::shared_ptr<sandbox::Lease> RewardResources::lease(const std::string& holder, const std::stop_token& stop) {
  const sandbox::LeaseSource leases = std::bind_front(&LeaseClient::acquire, &leases_, holder);
  RemoteBackend* remote = machine_.remote();
  return remote != nullptr ? remote->remote_tasks().lease_unless_refused(leases, stop) : leases(stop);
}

}  // namespace opsmith::daemon
