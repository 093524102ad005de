#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agents/drivers/driver.hpp"
#include "agents/gateway/gateway.hpp"
#include "agents/profiles/mirror.hpp"
#include "agents/profiles/profile.hpp"
#include "agents/watchdog.hpp"
#include "sandbox/candidates/candidate.hpp"
#include "sandbox/execution/backend.hpp"
#include "sandbox/operators/operator.hpp"

namespace opsmith::agents {

/// What all of a campaign's agents share.
struct AgentResources {
  const sandbox::ExecutionContext& execution;
  sandbox::Backend& backend;
  Gateway& gateway;
  const Driver& driver;
  Profile profile;
  std::optional<HostedProject> project;  ///< Where agents start, if not in their workspaces.
  Profile::Values values;                ///< For the profile's texts.
  std::vector<fs::path> exposed;         ///< Further paths that agents may read.
  sandbox::Environment variables;        ///< Further variables for them.
  std::chrono::seconds stall_limit{0};
  size_t disk_bytes = 0;                ///< How much each may write in a round.
  std::vector<fs::path> private_files;  ///< In the exposed folders, and hidden from them.

  /// Whether agents drive a card themselves, and so have no `opsmith try`.
  bool drives_cards() const { return project && project->replacements.empty(); }
  /// All that an agent's jail can read besides the system and its own folders.
  std::vector<fs::path> readable() const;
};

struct RoundReport {
  sandbox::Outcome outcome;
  Traffic traffic;
  Watchdog::Finding finding = Watchdog::Finding::none;  ///< Why the watchdog ended it, if it did.

  /// Whether it was ended for something that the model should be told of, and not do again.
  bool hit_a_limit() const {
    return finding == Watchdog::Finding::stalled || traffic.request_failure.kind == RequestFailure::Kind::repetition ||
           outcome.end == sandbox::Outcome::End::out_of_disk;
  }
};

/// Which of the profile's prompts starts a round.
enum class RoundGoal { task, retry, optimize };

/// One jailed agent at work on one operator.
class Agent {
 public:
  /// Makes the agent's workspace and home in `folder`, where its log goes too, or takes over those that are there.
  /// If `hooks` name a session, that conversation goes on. A new workspace starts with the `given` kernel, if there is
  /// one.
  Agent(const AgentResources& resources, const sandbox::Operator& op, const sandbox::Candidate& given, fs::path folder,
        AttemptTraffic& attempt_traffic, GatewayHooks hooks, const std::stop_token& stop);
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;
  ~Agent();

  static fs::path workspace_in(const fs::path& folder) { return folder / "workspace"; }
  fs::path workspace() const { return workspace_in(folder_); }

  /// Starts the agent or, after the first round, resumes it. Nothing of it is left running on return.
  /// `values` are for the prompt. `device` is the card that it drives, if `drives_cards`.
  RoundReport run_round(RoundGoal goal, const Profile::Values& values, int device, const std::stop_token& stop);
  /// The same for a round that was cut off when the agent had already answered its prompt.
  RoundReport rejoin_round(RoundGoal goal, const Profile::Values& values, int device, const std::stop_token& stop);
  /// Continues the latest round, after a failed request.
  RoundReport go_on(int device, const std::stop_token& stop);

  /// Its next turn starts a new conversation, in the same workspace.
  void forget_conversation() { has_conversation_ = has_read_prompt_ = false; }

  /// Of the conversation under way.
  const std::string& session() const { return hooks_.session; }

  /// Lets it read a copy of these sources, at `{{best}}`.
  void show_best(const sandbox::Candidate& candidate) const;

 private:
  fs::path home() const { return folder_ / "home"; }
  fs::path config() const { return home() / ".claude"; }
  fs::path mirror() const { return folder_ / "project"; }
  fs::path log_file() const { return folder_ / "agent.log"; }
  fs::path best() const { return folder_ / "best"; }
  void fill_workspace(const std::map<std::string, std::string>& agent_task_files, const fs::path& copies,
                      sandbox::Candidate given) const;
  void set_goal(RoundGoal goal, const Profile::Values& values);
  RoundReport work(const std::string& prompt_template, int device, const std::stop_token& stop);
  RoundReport start_or_resume(const std::string& prompt_template, int device, const std::stop_token& stop);
  RoundReport supervise(const sandbox::Command& command, const sandbox::Access& access,
                        Gateway::Registration& registration, const std::stop_token& stop);
  RoundReport run_turn(const std::string& prompt_template, bool resume, int device, const std::stop_token& stop);
  sandbox::Environment environment(const std::string& token);
  void save_output(std::string_view output);

  const AgentResources& resources_;
  fs::path folder_;
  std::shared_ptr<base::FileLock> lock_;  ///< Its jails hold it too, so that one that outlives opsmith is waited for.
  AttemptTraffic& traffic_;
  GatewayHooks hooks_;
  Profile::Values values_;
  std::string task_prompt_;  ///< The template with which each conversation starts.
  std::string goal_prompt_;  ///< The template of the round's prompt; empty for the task.
  bool has_conversation_ = false;
  bool has_read_prompt_ = false;
  bool was_told_of_repetition_ = false;  ///< In this round.
  int kills_ = 0;                        ///< In this round, by SIGKILL.
  size_t logged_bytes_ = 0;
};

}  // namespace opsmith::agents
