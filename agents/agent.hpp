#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agents/drivers/driver.hpp"
#include "agents/gateway/gateway.hpp"
#include "agents/profiles/mirror.hpp"
#include "agents/profiles/profile.hpp"
#include "sandbox/judge/backend.hpp"
#include "sandbox/judge/operator.hpp"

namespace opsmith::agents {

/// What all of a campaign's agents share.
struct Crew {
  const sandbox::Workshop& workshop;
  sandbox::Backend& backend;
  Gateway& gateway;
  const Driver& driver;
  Profile profile;
  std::optional<HostedProject> project;  ///< Where agents start, if not in their workspaces.
  Profile::Values values;                ///< For the profile's texts.
  std::vector<fs::path> exposed;         ///< Further paths that agents may read.
  sandbox::Environment variables;        ///< Further variables for them.

  /// Whether agents drive a card themselves, and so have no `opsmith try`.
  bool drives_cards() const { return project && !project->shares_cards; }
  /// All that an agent's jail can read besides the system and its own folders.
  std::vector<fs::path> readable() const;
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
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;
  ~Agent();

  static fs::path workspace_in(const fs::path& folder) { return folder / "workspace"; }
  fs::path workspace() const { return workspace_in(folder_); }

  /// Starts the agent or, after the first round, resumes it with `feedback`. Nothing of it is left running on return.
  /// `device` is the card that it drives, if its crew does.
  RoundReport run_round(const std::string& feedback, int device, const std::stop_token& stop);

 private:
  fs::path home() const { return folder_ / "home"; }
  fs::path config() const { return home() / ".claude"; }
  fs::path mirror() const { return folder_ / "project"; }
  RoundReport run_turn(const std::string& prompt_template, bool resume, int device, const std::stop_token& stop);
  sandbox::Environment environment(const std::string& token);
  void log(std::string_view output);

  const Crew& crew_;
  fs::path folder_;
  GatewayHooks hooks_;
  Profile::Values values_;
  int round_ = 0;
  size_t logged_bytes_ = 0;
};

}  // namespace opsmith::agents
