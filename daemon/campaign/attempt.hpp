#pragma once

#include <functional>
#include <memory>

#include "agents/agent.hpp"
#include "daemon/campaign/output_folder.hpp"
#include "daemon/devices/device_pool.hpp"

namespace opsmith::daemon {

/// What an attempt tells its campaign. Called on the attempt's thread, or on the gateway's.
struct AttemptEvents {
  std::function<void()> on_agent_started;
  std::function<void(int round, const std::string& activity)> on_activity;
  /// Something worth a line; `device` is the one it happened on, or -1.
  std::function<void(int device, const std::string& text)> on_news;
};

struct AttemptTools {
  const Plan& plan;
  const agents::Crew& crew;
  const sandbox::Judge& judge;
  OutputFolder& output;
  DevicePool& devices;
};

/// One agent's work on one operator: rounds of agent and judge, until a pass or the end of its rounds or time.
class Attempt {
 public:
  Attempt(const AttemptTools& tools, sandbox::Operator op, AttemptEvents events);

  /// Blocks. The result is in the store on return. Throws Stopped if interrupted.
  Result run();

  /// From any thread. Ends the agent; what it has written is still judged.
  void end_time() { agent_stop_.request_stop(); }
  /// From any thread. Ends everything, with no result.
  void interrupt();

 private:
  std::optional<Result> salvage();
  sandbox::Verdict play_rounds();
  std::shared_ptr<sandbox::Lease> lease(const std::stop_token& stop);
  bool pinned_card_is_ill(const std::stop_token& stop);
  int card_for_agent(const std::stop_token& stop);
  sandbox::Judge::Judgement judge(const fs::path& workspace, sandbox::Seed seed, const std::stop_token& stop);
  agents::TryAnswer answer_try(const fs::path& workspace, const std::stop_token& stop);
  std::optional<std::string> find_outage(const agents::RoundReport& report, const sandbox::Verdict& verdict) const;

  const AttemptTools& tools_;
  sandbox::Operator op_;
  AttemptEvents events_;
  std::stop_source stop_;
  std::stop_source agent_stop_;
  std::shared_ptr<sandbox::Lease> pinned_;
  Result result_;
  int round_ = 0;
};

}  // namespace opsmith::daemon
