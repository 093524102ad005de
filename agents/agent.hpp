#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agents/drivers/driver.hpp"
#include "agents/gateway/gateway.hpp"
#include "agents/profiles/profile.hpp"
#include "sandbox/judge/operator.hpp"
#include "sandbox/judge/workshop.hpp"

namespace opsmith::agents {

/// What all of a campaign's agents share.
struct Crew {
  const sandbox::Workshop& workshop;
  Gateway& gateway;
  const Driver& driver;
  Profile profile;
  Profile::Values values;         ///< For the profile's texts.
  std::vector<fs::path> exposed;  ///< Further paths that agents may read.
};

struct RoundReport {
  sandbox::Outcome outcome;
  Traffic traffic;
};

/// One jailed agent at work on one operator.
class Agent {
 public:
  /// Makes the agent's workspace and home in `folder`, where its log goes too.
  Agent(const Crew& crew, const sandbox::Operator& op, fs::path folder, GatewayHooks hooks);

  fs::path workspace() const { return folder_ / "workspace"; }

  /// Starts the agent or, after the first round, resumes it with `feedback`. Nothing of it is left running on return.
  RoundReport run_round(const std::string& feedback, const std::stop_token& stop);

 private:
  fs::path home() const { return folder_ / "home"; }
  fs::path config() const { return home() / ".claude"; }
  RoundReport run_turn(const std::string& prompt, bool resume, const std::stop_token& stop);
  void log(std::string_view output);

  const Crew& crew_;
  fs::path folder_;
  GatewayHooks hooks_;
  Profile::Values values_;
  std::string session_;
  int round_ = 0;
  size_t logged_bytes_ = 0;
};

}  // namespace opsmith::agents
