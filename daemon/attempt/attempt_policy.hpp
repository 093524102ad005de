#pragma once

#include <deque>
#include <variant>

#include "agents/agent.hpp"
#include "daemon/store/store.hpp"

namespace opsmith::daemon {

/// The note of a verdict on the kernel that the user gave.
inline constexpr const char* kIsTheGivenKernel = "this is the kernel that was given to start from; no agent wrote it";

/// Decides what an attempt does: rounds of agent and judge until a pass, and then for speed, while rounds, time and
/// budget last. A pure state machine: it starts nothing, stores nothing and reads no clock.
class AttemptPolicy {
 public:
  using Judgement = sandbox::Judge::Judgement;
  using TimePoint = std::chrono::steady_clock::time_point;
  /// What ended an agent. The last two say nothing about the operator, which stays pending unless it passed.
  enum class Limit { time, budget, campaign, no_endpoint };

  // The actions. After one that names an event, nothing more is decided until that event has come.
  struct CheckReference {};  ///< on_reference_checked
  struct JudgeGiven {};      ///< on_given_judged. The kernel that the user gave is round 0.
  struct SetUpAgent {};      ///< on_agent_ready
  struct StartRound {};
  /// on_agent_ended. An agent rejoins a round whose prompt it answered before an interruption.
  enum class RunAgent { start_round, rejoin_round, go_on, in_new_conversation };
  struct SaveAgentEnd {};     ///< So that a resumed attempt does not pay for this round again.
  struct JudgeWorkspace {};   ///< on_workspace_judged
  struct JudgeBestTry {};     ///< on_best_try_judged
  struct WaitForProvider {};  ///< on_waited, after the round's `wait`
  struct SaveRound {};        ///< on_round_saved
  struct CheckCard {};        ///< on_card_checked
  struct Notify {
    std::string text;
  };
  struct EndAgent {
    Limit limit;
    std::string reason;
  };
  struct Finish {
    sandbox::Verdict verdict;
  };
  /// Ends with no result. A later attempt goes on from there.
  enum class Suspend { until_next_run, until_disk_has_room };
  using Action =
      std::variant<CheckReference, JudgeGiven, SetUpAgent, StartRound, RunAgent, SaveAgentEnd, JudgeWorkspace,
                   JudgeBestTry, WaitForProvider, SaveRound, CheckCard, Notify, EndAgent, Finish, Suspend>;

  struct Settings {
    int rounds = 1;
    int optimize_rounds = 0;
    double target_speedup = 0;
    bool has_given_kernel = false;
    std::chrono::seconds stall_limit{}, longest_pause{};
    bool has_provider = false, agent_remembers = false, is_hosted_project = false, agent_drives_card = false;
    std::function<sandbox::Verdict(sandbox::Status, const std::string&)> make_verdict;
  };

  /// What other threads change at any moment.
  struct Conditions {
    TimePoint now;
    bool is_interrupted = false;
    bool disk_was_full = false;  ///< Since the round began.
    std::optional<EndAgent> limit;
    int heard_round = 0;                              ///< The latest in which the model replied.
    std::string spent_budget, spent_campaign_budget;  ///< Empty while they last.
  };

  struct Round {
    int number = 0;
    agents::RoundGoal goal{};
    agents::Profile::Values values;  ///< For its prompt.
    int agent_runs = 0;
    agents::RoundReport report;  ///< Of the latest of those.
    std::string agent_end;
    Judgement judgement;
    sandbox::Verdict of_workspace;  ///< The judgement's, unless that is of a better version that was tried.
    bool is_best = false;
    int refusals = 0;           ///< How often the agent was started again after one.
    int refusals_in_a_row = 0;  ///< Those of them that still count against it.
    int fresh_starts = 0;       ///< Those of them after which it had no conversation to go on with.
    int waits_in_a_row = 0;
    TimePoint waiting_since;
    std::chrono::milliseconds wait{};
  };

  explicit AttemptPolicy(Settings settings) : settings_(std::move(settings)), last_round_(settings_.rounds) {}

  /// There is none while an event is awaited, and after Finish or Suspend.
  std::optional<Action> take_action();
  const Round& round() const { return round_; }
  const std::optional<Judgement>& given() const { return given_; }
  const std::optional<Judgement>& best() const { return best_; }
  const std::optional<Judgement>& best_try() const { return best_try_; }
  bool has_passed() const { return best_ && best_->verdict.passed(); }
  /// Whether a try with this verdict is to be kept, in case the agent spoils its work afterwards.
  bool is_best_try(const sandbox::Verdict& verdict) const;

  void observe(Conditions conditions) { seen_ = std::move(conditions); }
  void on_started() { act(CheckReference{}); }
  void on_resumed(Unfinished earlier);
  void on_reference_checked(std::optional<sandbox::Verdict> fault);
  void on_given_judged(Judgement judgement);
  void on_agent_ready(bool has_model_file);
  void on_best_try_saved(Judgement tried) { best_try_ = std::move(tried); }
  void on_best_timed_again(sandbox::Verdict verdict) { best_->verdict = std::move(verdict); }
  void on_agent_ended(agents::RoundReport report);
  void on_workspace_judged(Judgement judgement);
  void on_best_try_judged(Judgement tried);
  void on_waited() { must_agent_stop() ? end_round() : run_agent(); }
  void on_round_saved();
  void on_card_checked(bool has_failed);
  /// An action threw.
  void on_failure(const std::string& what);

 private:
  void act(Action action) { actions_.push_back(std::move(action)); }
  void recall_optimisation_rounds(const Unfinished& earlier);
  void next_round();
  void next_optimisation_round();
  void start_round(agents::RoundGoal goal, agents::Profile::Values values);
  void run_agent(bool forgets = false);
  Judgement with_verdict_of_given(Judgement judgement) const;
  bool beats_workspace(const sandbox::Verdict& tried) const;
  void after_judging();
  void wait_for_provider();
  void retry_after_refusal();
  void end_round();
  void after_given_kernel();
  void after_optimisation_round();
  void give_up();
  void finish(sandbox::Verdict verdict);
  void finish_early(const std::string& trouble);
  bool may_go_on();
  void end_agent(Limit limit, const std::string& reason);
  bool has_hit(Limit limit) const { return seen_.limit && seen_.limit->limit == limit; }
  bool must_agent_stop() const { return seen_.limit || seen_.is_interrupted; }
  std::optional<std::string> find_outage() const;
  std::string describe_agent_end() const;

  Settings settings_;
  Conditions seen_;
  std::deque<Action> actions_;
  Round round_;
  int last_round_;
  int first_passing_round_ = 0;
  int interrupted_round_ = 0;          ///< The one that a resumed attempt goes on with.
  bool had_agent_ended_ = false;       ///< In that round.
  bool has_interrupted_work_ = false;  ///< Likewise.
  std::optional<Judgement> given_, best_, best_try_;
  std::vector<std::string> history_;  ///< An entry for each optimisation round so far.
  std::string feedback_;              ///< For the next round's prompt.
  std::vector<std::string> notes_;    ///< For the verdict, if no round passes.
};

}  // namespace opsmith::daemon
