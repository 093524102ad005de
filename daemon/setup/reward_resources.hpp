#pragma once

#include "daemon/config.hpp"
#include "daemon/devices/lease_client.hpp"
#include "daemon/rewards/reward_judge.hpp"
#include "daemon/rewards/reward_service.hpp"
#include "daemon/service/coordinator_client.hpp"
#include "daemon/setup/machine.hpp"

namespace opsmith::daemon {

/// What `serve --benchmark-dir` is asked for.
struct RewardOptions {
  fs::path benchmark;
  std::map<std::string, sandbox::Operator> operators;
  JudgeOptions judging;
  Config config;
  messages::JoinRewards devices;
  size_t capacity = 0;
};

/// All that the daemon needs to answer for rewards. It takes its cards from the coordinator, as a campaign does.
class RewardResources {
 public:
  /// Throws with what the machine lacks. It hangs up on `coordinator` when told to stop, once its work has ended.
  RewardResources(const RewardOptions& options, base::Fd coordinator);
  RewardResources(const RewardResources&) = delete;
  RewardResources& operator=(const RewardResources&) = delete;
  ~RewardResources();

  const RewardService& service() const { return *service_; }
  std::vector<std::string> warnings() const { return machine_.warnings(); }

 private:
  void handle(const Message& message);
  std::shared_ptr<sandbox::Lease> lease(const std::string& holder, const std::stop_token& stop);

  Machine machine_;
  sandbox::ProcessScratch scratch_;
  CoordinatorClient coordinator_;
  LeaseClient leases_;
  RewardJudge judge_;
  std::optional<JudgementQueue> queue_;
  std::optional<RewardService> service_;
  std::jthread stopping_;
};

}  // namespace opsmith::daemon
