#include "daemon/attempt/attempt_policy.hpp"

#include <gmock/gmock.h>

#include <random>

#include "base/text.hpp"

namespace opsmith::daemon::attempt_policy_test {
namespace {

using namespace std::chrono_literals;
using sandbox::Status;
using sandbox::Verdict;
using Policy = AttemptPolicy;
using Limit = Policy::Limit;
using Fault = agents::RequestFailure::Kind;
using End = sandbox::Outcome::End;
using Finding = agents::Watchdog::Finding;

Verdict passing_at(double speedup, const char* method = "profiler") {
  return {.status = Status::passed,
          .speedup = speedup,
          .timing = sandbox::Timing{method, {{1, {100, 0}, {100 / speedup, 0}}}}};
}

/// With a floor of 10 us.
Verdict estimated_at(double microseconds, const char* bottleneck = "") {
  return {.status = Status::passed,
          .estimate = sandbox::Estimate{.microseconds = microseconds,
                                        .floor_microseconds = 10,
                                        .cases = {{1}},
                                        .lines = {{"k.cpp:7", "DataCopy", "mte2", 0.9}},
                                        .advice = {"first", "second", fmt::format("third for {:g}", microseconds)},
                                        .bottleneck = bottleneck}};
}

Verdict without_advice(Verdict verdict) {
  verdict.estimate->advice.clear();
  return verdict;
}

Verdict refusing(Verdict verdict) {
  verdict.derived_cases.refused = 1;
  return verdict;
}

const Verdict kNothing{Status::no_candidate}, kBroken{Status::compile_error}, kWrong{Status::incorrect_numerical};
const Verdict kRight = passing_at(1);

/// What befalls an attempt during one run of its agent, or during the judging that follows.
enum class Trouble {
  none,
  interrupt,
  interrupt_in_judging,
  full_disk,
  full_disk_in_judging,
  timeout_in_judging,
  spent_budget,
  spent_campaign_budget,
  dead_card,
  judge_throws,
  store_throws,
};

/// One run of a scripted agent.
struct Turn {
  Verdict leaves = kNothing;
  std::optional<Verdict> tries;
  std::optional<Verdict> try_judged_again;  ///< If that differs.
  int replies = 1;
  Fault fault = Fault::none;
  End end = End::exited;
  int code = 0;
  Finding finding = Finding::none;
  std::optional<Limit> limit;
  Trouble trouble = Trouble::none;
  bool leaves_given = false;  ///< The sources are the given ones, whatever their verdict is now.
};

const sandbox::Candidate kGivenSources{{"kernel", "the user's"}};

/// Stands in for the runner and the store. The script's last turn repeats for ever.
class Simulation {
 public:
  Simulation(Policy::Settings settings, std::vector<Turn> script, std::optional<Verdict> given = {})
      : settings_(std::move(settings)), script_(std::move(script)), given_(std::move(given)) {
    settings_.has_given_kernel = given_.has_value();
    settings_.make_verdict = [](Status status, const std::string& message) {
      return Verdict{.status = status, .message = message};
    };
  }

  /// Starts the attempt or resumes it, and performs actions until there is none.
  void run() {
    policy_.emplace(settings_);
    seen_ = {.heard_round = stored.progress.heard_round};
    trouble_ = Trouble::none;
    is_over_ = false;
    trace.empty() ? policy_->on_started() : policy_->on_resumed(stored);
    for (int steps = 0; const auto action = policy_->take_action(); ++steps) {
      ASSERT_FALSE(is_over_) << "it acts after its end: " << trace;
      ASSERT_LT(steps, 5000) << "it never ends: " << trace;
      std::visit([this](const auto& each) { perform(each); }, *action);
    }
    ASSERT_TRUE(is_over_) << "it waits for nothing: " << trace;
  }

  std::optional<Verdict> reference_fault;
  std::string trace;  ///< A word for each action that matters.
  std::string words;  ///< All that the agent and the user are told.
  Unfinished stored;
  std::optional<Verdict> result;
  bool has_judged_a_pass = false;  ///< Even one that was never stored.

 private:
  static Policy::Judgement judgement_of(const Verdict& verdict) {
    const double figure = verdict.estimate ? verdict.estimate->microseconds : verdict.speedup.value_or(0);
    return {{{"kernel", fmt::format("{} {:g}", name_of(verdict.status), figure)}}, verdict};
  }
  void note(const std::string& word) { trace += (trace.empty() ? "" : " ") + word; }
  Policy& policy() {
    policy_->observe(seen_);
    return *policy_;
  }

  void perform(Policy::CheckReference) { policy().on_reference_checked(reference_fault); }
  void perform(Policy::JudgeGiven) {
    note("given");
    has_judged_a_pass |= given_->passed();
    policy().on_given_judged({kGivenSources, *given_});
  }
  void perform(Policy::SetUpAgent) { policy().on_agent_ready(given_ || turn_.leaves.status != Status::no_candidate); }
  void perform(Policy::StartRound) {
    const Policy::Round& round = policy_->round();
    note(fmt::format("{}{}:", round.goal == agents::RoundGoal::optimize ? "speed" : "round", round.number));
    for (const auto& [name, value] : round.values) words += fmt::format("{}={}\n", name, value);
  }
  void perform(Policy::RunAgent how) {
    note(std::array{"run", "rejoin", "go-on", "afresh"}.at(static_cast<size_t>(how)));
    turn_ = script_[std::min(turns_++, script_.size() - 1)];
    trouble_ = turn_.trouble;
    if (turn_.replies > 0) stored.progress.heard_round = seen_.heard_round = policy_->round().number;
    if (turn_.tries && policy_->is_best_try(*turn_.tries))
      policy_->on_best_try_saved(stored.best_try.emplace(judgement_of(*turn_.tries)));
    if (turn_.limit && !seen_.limit) seen_.limit = {*turn_.limit, "the limit"};
    if (trouble_ == Trouble::spent_budget) seen_.spent_budget = "budget of 3 turns";
    if (trouble_ == Trouble::spent_campaign_budget) seen_.spent_campaign_budget = "budget of 9 turns";
    seen_.is_interrupted = trouble_ == Trouble::interrupt;
    seen_.disk_was_full = trouble_ == Trouble::full_disk;
    const bool is_stopped = turn_.limit || turn_.finding != Finding::none;
    const int requests = turn_.replies + (turn_.fault == Fault::none ? 0 : 1);
    policy().on_agent_ended({{is_stopped ? End::stopped : turn_.end, turn_.code, "its output"},
                             {requests, turn_.replies, turn_.tries ? 1 : 0, {turn_.fault, "the fault"}},
                             turn_.finding});
  }
  void perform(Policy::SaveAgentEnd) { stored.progress.ended_round = policy_->round().number; }
  void perform(Policy::JudgeWorkspace) {
    note("judge");
    seen_.is_interrupted = trouble_ == Trouble::interrupt_in_judging;
    seen_.disk_was_full = trouble_ == Trouble::full_disk_in_judging;
    if (trouble_ == Trouble::timeout_in_judging && !seen_.limit) seen_.limit = {Limit::time, "the limit"};
    if (trouble_ == Trouble::judge_throws) return policy().on_failure("the judge threw");
    if (turn_.leaves_given) return policy().on_workspace_judged({kGivenSources, turn_.leaves});
    has_judged_a_pass |= turn_.leaves.passed();
    policy().on_workspace_judged(judgement_of(turn_.leaves));
  }
  void perform(Policy::JudgeBestTry) {
    note("judge-try");
    Policy::Judgement tried = *policy_->best_try();
    tried.verdict = turn_.try_judged_again.value_or(tried.verdict);
    has_judged_a_pass |= tried.verdict.passed();
    policy().on_best_try_judged(tried);
  }
  void perform(Policy::WaitForProvider) {
    note(fmt::format("wait{}", policy_->round().wait.count()));
    seen_.now += policy_->round().wait;
    policy().on_waited();
  }
  void perform(Policy::SaveRound) {
    if (trouble_ == Trouble::store_throws) return policy().on_failure("the store threw");
    const Policy::Round& round = policy_->round();
    note(round.is_best ? "best" : "saved");
    words += "agent_end=" + round.agent_end + '\n';
    (round.number == 0 ? stored.given.emplace() : stored.rounds.emplace_back()) = round.judgement;
    EXPECT_EQ(stored.result.rounds = round.number, std::ssize(stored.rounds)) << trace;
    stored.best_try.reset();
    if (round.is_best) stored.result.best_round = round.number;
    policy().on_round_saved();
  }
  void perform(Policy::CheckCard) { policy().on_card_checked(trouble_ == Trouble::dead_card); }
  void perform(const Policy::Notify& notice) { words += notice.text + '\n'; }
  void perform(const Policy::EndAgent& end) {
    note(std::array{"timeout", "budget", "halt", "no-endpoint"}.at(static_cast<size_t>(end.limit)));
    seen_.limit = end;
  }
  void perform(const Policy::Finish& finish) {
    result = finish.verdict;
    note(name_of(result->status) + (result->speedup ? fmt::format("@{:g}", *result->speedup) : "") +
         (result->estimate ? fmt::format("~{:g}", result->estimate->microseconds) : ""));
    words += fmt::format("message={}\nnotes={}.\n", result->message, base::join(result->notes, "; "));
    is_over_ = true;
  }
  void perform(Policy::Suspend until) {
    note(until == Policy::Suspend::until_next_run ? "suspend" : "await-disk");
    is_over_ = true;
  }

  Policy::Settings settings_;
  std::vector<Turn> script_;
  std::optional<Verdict> given_;
  std::optional<Policy> policy_;
  Policy::Conditions seen_;
  size_t turns_ = 0;
  Turn turn_;
  Trouble trouble_ = Trouble::none;
  bool is_over_ = false;
};

struct Row {
  const char* rule;
  Policy::Settings settings;
  std::vector<Turn> script;
  std::string trace;  ///< The attempt is resumed if this goes on after a suspension.
  std::vector<std::string> words;
  std::optional<Verdict> given;
};

void check(const std::vector<Row>& table) {
  for (const Row& row : table) {
    SCOPED_TRACE(row.rule);
    Simulation attempt(row.settings, row.script, row.given);
    do {
      ASSERT_NO_FATAL_FAILURE(attempt.run());
    } while (!attempt.result && attempt.trace.size() < row.trace.size());
    EXPECT_EQ(attempt.trace, row.trace);
    for (const std::string& words : row.words) EXPECT_THAT(attempt.words, testing::HasSubstr(words));
  }
}

const Policy::Settings kOneRound{.longest_pause = 3s, .has_provider = true, .agent_remembers = true};
const Policy::Settings kThreeRounds{
    .rounds = 3, .stall_limit = 9s, .longest_pause = 3s, .has_provider = true, .agent_remembers = true};
const Policy::Settings kForSpeed{
    .optimize_rounds = 2, .stall_limit = 9s, .longest_pause = 3s, .has_provider = true, .agent_remembers = true};
const Policy::Settings kForgetful{.rounds = 2, .has_provider = true};
const Policy::Settings kOwnCard{.is_hosted_project = true, .agent_drives_card = true};

// clang-format off
TEST(AttemptPolicy, RunsRoundsUntilAPass) {
  check({
    {"a pass ends it", kThreeRounds, {{kWrong}, {kRight}},
     "round1: run judge best round2: run judge best PASSED@1", {"feedback=INCORRECT_NUMERICAL", "notes=.\n"}},
    {"the round that came furthest stands, and the later of two equals", kThreeRounds, {{kWrong}, {kWrong}, {kBroken}},
     "round1: run judge best round2: run judge best round3: run judge saved INCORRECT_NUMERICAL"},
    {"the machine's trouble ends it", kThreeRounds, {{kWrong}, {{Status::infra_error}}},
     "round1: run judge best round2: run judge saved INFRA_ERROR"},
    {"so does the reference's", kThreeRounds, {{{Status::invalid_reference}}}, "round1: run judge best INVALID_REFERENCE"},
    {"an agent's bad exit is noted", kOneRound, {{.code = 2}},
     "round1: run judge best NO_CANDIDATE", {"notes=in round 1, the agent exited with status 2."}},
    {"one that cannot start is not the model's fault", kThreeRounds, {{.replies = 0, .code = 127}},
     "round1: run judge best INFRA_ERROR", {"status 127 before it asked its model anything: its output"}},
    {"unless it wrote something", kOneRound, {{.leaves = kBroken, .replies = 0, .code = 1}},
     "round1: run judge best COMPILE_ERROR"},
    {"or is past its first round", kForgetful, {{.replies = 0}, {.replies = 0, .code = 1}},
     "round1: run judge best round2: run judge best NO_CANDIDATE"},
    {"a project that bypasses the gateway has no result", kOwnCard, {{.leaves = kRight, .replies = 0}},
     "round1: run judge best INFRA_ERROR", {"no request of the agent's reached the gateway; it exited with status 0"}},
    {"a dead card costs no round", kOwnCard, {{.trouble = Trouble::dead_card}, {}},
     "round1: run judge best round2: run judge best NO_CANDIDATE", {"Your card failed during that round"}},
    {"but only three times", kOwnCard, {{.trouble = Trouble::dead_card}},
     "round1: run judge best round2: run judge best round3: run judge best round4: run judge best NO_CANDIDATE"},
  });
}

TEST(AttemptPolicy, KeepsTheBestTry) {
  check({
    {"it outlasts a later edit", kOneRound, {{.leaves = kBroken, .tries = kRight}},
     "round1: run judge judge-try best PASSED@1", {kChangedAfterTry}},
    {"it must pass again", kOneRound, {{.leaves = kBroken, .tries = kRight, .try_judged_again = kWrong}},
     "round1: run judge judge-try best COMPILE_ERROR"},
    {"and is then forgotten", kForgetful, {{.leaves = kBroken, .tries = kRight, .try_judged_again = kWrong}, {kWrong}},
     "round1: run judge judge-try best round2: run judge best INCORRECT_NUMERICAL"},
    {"a failed try is not kept", kOneRound, {{.leaves = kBroken, .tries = kWrong}}, "round1: run judge best COMPILE_ERROR"},
    {"a workspace that is as good needs none", kOneRound, {{.leaves = passing_at(2), .tries = kRight}},
     "round1: run judge best PASSED@2"},
    {"one that was timed otherwise is judged again", kOneRound,
     {{.leaves = kRight, .tries = passing_at(1.5, "events"), .try_judged_again = passing_at(2)}},
     "round1: run judge judge-try best PASSED@2"},
    {"for speed, only a gain is kept", kForSpeed,
     {{passing_at(2)}, {.tries = kRight}, {.leaves = kRight, .tries = passing_at(3)}},
     "round1: run judge best speed2: run judge saved speed3: run judge judge-try best PASSED@3"},
    {"a lucky timing gains nothing", kForSpeed, {{kRight}, {.tries = passing_at(3), .try_judged_again = kRight}, {}},
     "round1: run judge best speed2: run judge judge-try saved speed3: run judge saved PASSED@1"},
  });
}

TEST(AttemptPolicy, ObeysLimits) {
  check({
    {"out of time with nothing", kThreeRounds, {{.limit = Limit::time}},
     "round1: run judge best TIMEOUT", {"message=the agent was ended with no candidate: the limit"}},
    {"out of time with something", kThreeRounds, {{.leaves = kWrong, .limit = Limit::time}},
     "round1: run judge best INCORRECT_NUMERICAL", {"notes=in round 1, the agent was ended: the limit.\n"}},
    {"out of time with a pass", kForSpeed, {{.leaves = kRight, .limit = Limit::time}}, "round1: run judge best PASSED@1"},
    {"time that runs out after the last round costs nothing", kOneRound, {{.trouble = Trouble::timeout_in_judging}},
     "round1: run judge best NO_CANDIDATE", {"notes=.\n"}},
    {"after an earlier one, it does", kThreeRounds, {{.trouble = Trouble::timeout_in_judging}},
     "round1: run judge best TIMEOUT"},
    {"no round starts on a spent budget", kThreeRounds, {{.trouble = Trouble::spent_budget}},
     "round1: run judge best budget NO_CANDIDATE", {"notes=the attempt's budget of 3 turns is spent."}},
    {"the campaign's leaves it pending", kThreeRounds, {{.trouble = Trouble::spent_campaign_budget}},
     "round1: run judge best halt suspend"},
    {"unless it has had all its rounds", kOneRound, {{.trouble = Trouble::spent_campaign_budget}},
     "round1: run judge best NO_CANDIDATE"},
    {"the campaign's limit costs no round", kOneRound, {{.limit = Limit::campaign}, {kRight}},
     "round1: run judge suspend round1: rejoin judge best PASSED@1"},
    {"nor a pass", kOneRound, {{.leaves = kRight, .limit = Limit::campaign}}, "round1: run judge best PASSED@1"},
    {"a stalled agent is told", kThreeRounds, {{.finding = Finding::stalled}, {kRight}},
     "round1: run judge best round2: run judge best PASSED@1",
     {"\nThat round was ended, because nothing had happened for 9 s."}},
    {"so is one that repeats itself", kThreeRounds, {{.fault = Fault::repetition}, {kRight}},
     "round1: run judge best round2: run judge best PASSED@1", {"\nThat round was ended, because the fault."}},
    {"and one that fills its disk", kThreeRounds, {{.end = End::out_of_disk}, {kRight}},
     "round1: run judge best round2: run judge best PASSED@1", {"; its largest new files were deleted."}},
    {"the work of one that lingers counts", kOneRound, {{.leaves = kRight, .finding = Finding::lingering}},
     "round1: run judge best PASSED@1", {"the agent was ended, because it stayed after its result"}},
  });
}

TEST(AttemptPolicy, OutlastsItsProvider) {
  const Turn outage{.replies = 0, .fault = Fault::transient}, refused{.replies = 0, .fault = Fault::refusal};
  const Turn late_outage{.fault = Fault::transient}, late_refusal{.fault = Fault::refusal};
  check({
    {"an outage costs no round, and nothing is judged twice", kOneRound, {outage, outage, {kRight}},
     "round1: run judge wait500 go-on wait1000 go-on judge best PASSED@1"},
    {"a reply starts the count again", kOneRound, {outage, outage, late_outage, {}},
     "round1: run judge wait500 go-on wait1000 go-on judge wait500 go-on judge best NO_CANDIDATE"},
    {"a pass needs no provider", kOneRound, {{.leaves = kRight, .fault = Fault::transient}}, "round1: run judge best PASSED@1"},
    {"an endless outage is no verdict on the model", kOneRound, {outage},
     "round1: run judge wait500 go-on wait1000 go-on wait2000 go-on no-endpoint best INFRA_ERROR",
     {"message=the agent lost its model: the fault"}},
    {"work that was paid for is kept through it", kOneRound, {late_outage, outage},
     "round1: run judge wait500 go-on wait1000 go-on wait2000 go-on no-endpoint suspend", {"is kept for the next run"}},
    {"no wait begins after a limit", kOneRound, {{.fault = Fault::transient, .limit = Limit::time}},
     "round1: run judge best INFRA_ERROR"},
    {"a refused conversation goes on, and then starts afresh", kOneRound, {late_refusal, refused, {kRight}},
     "round1: run judge go-on afresh judge best PASSED@1", {"takes no more of this conversation"}},
    {"and then waits for the next run", kOneRound, {late_refusal, refused}, "round1: run judge go-on afresh suspend"},
    {"refusals far apart cost nothing", kOneRound, {late_refusal, late_refusal, late_refusal, {}},
     "round1: run judge go-on judge go-on judge go-on judge best NO_CANDIDATE"},
    {"a first request is sent twice", kThreeRounds, {refused}, "round1: run judge go-on best INFRA_ERROR"},
    {"and once without a provider", {}, {refused}, "round1: run judge best INFRA_ERROR"},
    {"fresh starts run out", kForgetful, {late_refusal},
     "round1: run judge go-on judge go-on judge go-on judge best INFRA_ERROR"},
  });
}

TEST(AttemptPolicy, Resumes) {
  const Turn cut_off{.leaves = kRight, .trouble = Trouble::interrupt};
  check({
    {"in the round that was cut off", kThreeRounds, {{kWrong}, cut_off, {kRight}},
     "round1: run judge best round2: run suspend round2: rejoin judge best PASSED@1",
     {"goes on where it was interrupted, after 1 round\nfeedback=INCORRECT_NUMERICAL"}},
    {"from its prompt, if the model had not answered", kOneRound, {{.replies = 0, .trouble = Trouble::interrupt}, {}},
     "round1: run suspend round1: run judge best NO_CANDIDATE"},
    {"an agent that had ended is not paid for again", kThreeRounds,
     {{.leaves = kWrong, .trouble = Trouble::interrupt_in_judging}, {kRight}},
     "round1: run judge suspend round1: judge best round2: run judge best PASSED@1"},
    {"one with no memory is judged first", kForgetful, {cut_off},
     "round1: run suspend round1: judge best PASSED@1", {"agent_end=was interrupted"}},
    {"and keeps its round if that fails", kForgetful, {{.leaves = kWrong, .trouble = Trouble::interrupt}, {kRight}},
     "round1: run suspend round1: judge rejoin judge best PASSED@1"},
    {"its best try counts", kForgetful, {{.tries = kRight, .trouble = Trouble::interrupt}},
     "round1: run suspend round1: judge judge-try best PASSED@1"},
    {"with nothing to judge, it runs", kForgetful, {{.trouble = Trouble::interrupt}, {kRight}},
     "round1: run suspend round1: rejoin judge best PASSED@1"},
    {"with the optimisation rounds that are left", kForSpeed, {{kRight}, {passing_at(2)}, cut_off, {kRight}},
     "round1: run judge best speed2: run judge best speed3: run suspend speed3: rejoin judge saved PASSED@2"},
    {"a full disk spoils no verdict", kOneRound, {{.trouble = Trouble::full_disk}, {kRight}},
     "round1: run await-disk round1: rejoin judge best PASSED@1"},
    {"nor does one during judging", kOneRound, {{.leaves = kBroken, .trouble = Trouble::full_disk_in_judging}},
     "round1: run judge await-disk"},
    {"a pass stands even so", kOneRound, {{.leaves = kRight, .trouble = Trouble::full_disk_in_judging}},
     "round1: run judge best PASSED@1"},
    {"a pass that is not stored is no result", kOneRound, {{.leaves = kRight, .trouble = Trouble::store_throws}},
     "round1: run judge INFRA_ERROR", {"message=the store threw"}},
  });
}

TEST(AttemptPolicy, Optimises) {
  check({
    {"a gain becomes the best, and a loss does not", kForSpeed, {{kRight}, {passing_at(2)}, {passing_at(1.5)}},
     "round1: run judge best speed2: run judge best speed3: run judge saved PASSED@2",
     {"case 1: yours 100.0", "optimize_round=1\noptimize_rounds=2\nround=2", "That is your best so far.",
      "round 2: the best so far", "round 3: no gain"}},
    {"noise is no gain", kForSpeed, {{kRight}, {passing_at(1.01)}},
     "round1: run judge best speed2: run judge saved speed3: run judge saved PASSED@1",
     {"That is no gain, where one must exceed 2.0% of noise. Your best version stands, at 1.00x."}},
    {"a failure loses nothing", kForSpeed, {{kRight}, {.leaves = kBroken, .finding = Finding::stalled}},
     "round1: run judge best speed2: run judge saved speed3: run judge saved PASSED@1",
     {"stands, at 1.00x.\nMicroseconds a call", "\nThat round was ended, because nothing had happened"}},
    {"the target ends it", {.optimize_rounds = 5, .target_speedup = 2}, {{kRight}, {passing_at(2)}},
     "round1: run judge best speed2: run judge best PASSED@2", {"goal=The target is 2x the reference's speed."}},
    {"so does a budget", kForSpeed, {{.leaves = kRight, .trouble = Trouble::spent_campaign_budget}},
     "round1: run judge best halt PASSED@1"},
    {"a pass does not end a round that an outage cut short", kForSpeed,
     {{kRight}, {.leaves = kRight, .fault = Fault::transient}, {passing_at(2)}},
     "round1: run judge best speed2: run judge wait500 go-on judge best speed3: run judge saved PASSED@2"},
    {"a lost model ends it", {.optimize_rounds = 2}, {{kRight}, {.fault = Fault::refusal}},
     "round1: run judge best speed2: run judge saved PASSED@1", {"notes=optimisation broke off: the agent lost its model"}},
    {"and so does an exception", kForSpeed, {{kRight}, {.trouble = Trouble::judge_throws}},
     "round1: run judge best speed2: run judge PASSED@1", {"notes=optimisation broke off: the judge threw."}},
  });
}

TEST(AttemptPolicy, OptimisesByTheEstimate) {
  const Verdict slow = estimated_at(80, "idle_cores"), faster = estimated_at(40, "no_overlap");
  const Turn cut_off{.trouble = Trouble::interrupt};
  const Policy::Settings three{.optimize_rounds = 3, .has_provider = true, .agent_remembers = true};
  const std::string goal = "Only a lower estimate counts, and only if the kernel refuses no more shapes.";
  const std::string history = "history=Earlier rounds:\n"
      "- Round 2, kept: the estimate went from 80.0 us to 40.0 us. It changed kernel (+1 -1 lines).\n    + PASSED 40\n"
      "- Round 3, not kept: it failed with COMPILE_ERROR. It changed kernel (+1 -1 lines).\n    + COMPILE_ERROR 0\n";
  check({
    {"each round is told the best version's bottleneck, its skill, and what was tried", three,
     {{slow}, {faster}, {kBroken}, {estimated_at(60)}},
     "round1: run judge best speed2: run judge best speed3: run judge saved speed4: run judge saved PASSED~40",
     {"bottleneck=The best version is held back by idle cores.\nAdvice: third for 80\nCostly: k.cpp:7, DataCopy",
      "skill=ascendc-cores", "skill=ascendc-overlap", "each other.\nAdvice: first\n", history,
      "Your best version stands, at an estimate of 40.0 us."}},
    {"and so is one that is resumed", three, {{slow}, {faster}, {kBroken}, cut_off, {}},
     "round1: run judge best speed2: run judge best speed3: run judge saved speed4: run suspend "
     "speed4: rejoin judge saved PASSED~40", {"Advice: second\ngoal=" + goal + '\n' + history}},
    {"a gain within 3% is none", kForSpeed, {{estimated_at(80)}, {estimated_at(79)}},
     "round1: run judge best speed2: run judge saved speed3: run judge saved PASSED~80",
     {"skill=ascendc-optimize", "That is no gain, where one must exceed 3%."}},
    {"refusing shapes gains nothing", kForSpeed, {{slow}, {refusing(faster)}},
     "round1: run judge best speed2: run judge saved speed3: run judge saved PASSED~80",
     {"That does not count, since it refuses more shapes.", "not kept: it refuses more shapes"}},
    {"and hides no honest gain", {.optimize_rounds = 1}, {{slow}, {.leaves = refusing(estimated_at(20)), .tries = faster}},
     "round1: run judge best speed2: run judge judge-try best PASSED~40"},
    {"the floor ends it", three, {{slow}, {estimated_at(10.5)}},
     "round1: run judge best speed2: run judge best PASSED~10.5", {"its estimate is near the floor"}},
    {"from further off, if no advice is left", three, {{estimated_at(15)}, {without_advice(estimated_at(14))}},
     "round1: run judge best speed2: run judge best PASSED~14"},
    {"a measured kernel yields to no estimate", {.optimize_rounds = 1}, {{passing_at(0.1)}, {estimated_at(11)}},
     "round1: run judge best speed2: run judge saved PASSED@0.1"},
  });
}

TEST(AttemptPolicy, StartsFromAGivenKernel) {
  const Verdict slow = estimated_at(80);
  const std::string as_given = fmt::format("notes={}", kIsTheGivenKernel);
  const Turn refused{.leaves = slow, .replies = 0, .fault = Fault::refusal, .leaves_given = true};
  check({
    {"one that fails is repaired, with all the rounds", kThreeRounds, {{kBroken}, {kBroken}, {kRight}},
     "given best round1: run judge saved round2: run judge saved round3: run judge best PASSED@1",
     {"feedback=INCORRECT_NUMERICAL", "notes=.\n"}, kWrong},
    {"and then made faster", kForSpeed, {{slow}, {estimated_at(40)}},
     "given best round1: run judge best speed2: run judge best speed3: run judge saved PASSED~40", {}, kWrong},
    {"it stands if the agent does worse", kOneRound, {{}}, "given best round1: run judge saved INCORRECT_NUMERICAL", {as_given}, kWrong},
    {"luck does not repair it", kOneRound, {{.leaves = kRight, .leaves_given = true}},
     "given best round1: run judge saved INCORRECT_NUMERICAL", {as_given}, kWrong},
    {"one that passes needs no agent", kOneRound, {{}}, "given best PASSED~80", {as_given}, slow},
    {"nor does one at its floor", kForSpeed, {{}}, "given best PASSED~10", {}, estimated_at(10)},
    {"otherwise it gets every optimisation round", kForSpeed, {{kBroken}, {estimated_at(40)}},
     "given best speed1: run judge saved speed2: run judge best PASSED~40", {"optimize_round=2\n", "notes=.\n"}, slow},
    {"it outlasts a time limit", kForSpeed, {{.leaves = kBroken, .limit = Limit::time}},
     "given best speed1: run judge saved PASSED~80", {as_given}, slow},
    {"and an interruption, and is not judged again", kForSpeed, {{.trouble = Trouble::interrupt}, {kBroken}},
     "given best speed1: run suspend speed1: rejoin judge saved speed2: run judge saved PASSED~80", {as_given}, slow},
    {"a round that was cut off before any change is not spent", {.optimize_rounds = 1},
     {{.leaves = slow, .trouble = Trouble::interrupt, .leaves_given = true}, {estimated_at(40)}},
     "given best speed1: run suspend speed1: judge rejoin judge best PASSED~40", {}, slow},
    {"a provider that refuses leaves it for the next run", kForSpeed, {refused}, "given best speed1: run judge go-on suspend", {}, slow},
    {"an agent that cannot start is not the model's fault", kThreeRounds,
     {{.leaves = kWrong, .replies = 0, .code = 127, .leaves_given = true}}, "given best round1: run judge saved INFRA_ERROR", {}, kWrong},
    {"no agent is paid if the machine cannot judge it", kForSpeed, {{}}, "given INFRA_ERROR", {}, Verdict{Status::infra_error}},
  });
}
// clang-format on

TEST(AttemptPolicy, RunsNoAgentForAFaultyReference) {
  Simulation attempt(kThreeRounds, {{kRight}});
  attempt.reference_fault = {Status::invalid_reference};
  attempt.run();
  EXPECT_EQ(attempt.trace, "INVALID_REFERENCE");
}

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  int below(int limit) { return static_cast<int>(random_() % limit); }
  /// Mostly the first of an enum's `count` values.
  template <typename Enum>
  Enum seldom(int count) {
    return static_cast<Enum>(below(3) == 0 ? below(count) : 0);
  }
  Verdict verdict() { return below(3) == 0 ? passing_at(1 + below(4)) : Verdict{static_cast<Status>(1 + below(12))}; }
  Turn turn() {
    return {
        .leaves = verdict(),
        .tries = below(4) == 0 ? std::optional(verdict()) : std::nullopt,
        .try_judged_again = below(4) == 0 ? std::optional(verdict()) : std::nullopt,
        .replies = below(2),
        .fault = std::array{Fault::none, Fault::none, Fault::transient, Fault::refusal, Fault::repetition}[below(5)],
        .end = seldom<End>(8),
        .code = below(4) == 0 ? 1 : 0,
        .finding = seldom<Finding>(3),
        .limit = below(10) == 0 ? std::optional(static_cast<Limit>(below(4))) : std::nullopt,
        .trouble = seldom<Trouble>(static_cast<int>(Trouble::judge_throws) + 1)};
  }

 private:
  std::mt19937 random_;
};

TEST(AttemptPolicy, WhateverHappensItEndsKeepsItsPassAndStaysWithinItsRounds) {
  int passes = 0, resumptions = 0;
  for (unsigned seed = 0; seed < 2000; ++seed) {
    Dice dice(seed);
    const bool drives_card = dice.below(4) == 0;
    const Policy::Settings settings{.rounds = 1 + dice.below(3),
                                    .optimize_rounds = dice.below(3),
                                    .longest_pause = 10s,
                                    .has_provider = dice.below(4) > 0,
                                    .agent_remembers = dice.below(2) == 0,
                                    .agent_drives_card = drives_card};
    std::vector<Turn> script(1 + dice.below(12));
    std::ranges::generate(script, [&] { return dice.turn(); });
    // A model that answers between outages is ended only by the attempt's time or budget.
    if (script.back().fault == Fault::transient) script.back().replies = 0;

    Simulation attempt(settings, script, dice.below(3) == 0 ? std::optional(dice.verdict()) : std::nullopt);
    for (int runs = 0; runs < 5 && !attempt.result; ++runs) {
      ASSERT_NO_FATAL_FAILURE(attempt.run()) << "seed " << seed;
      resumptions += runs > 0 ? 1 : 0;
    }
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, attempt.trace));
    std::vector<Verdict> rounds;
    if (attempt.stored.given) rounds.push_back(attempt.stored.given->verdict);
    for (const Policy::Judgement& round : attempt.stored.rounds) rounds.push_back(round.verdict);
    const auto first_pass = std::ranges::find_if(rounds, &Verdict::passed);
    const auto for_speed = std::max<ptrdiff_t>(rounds.end() - first_pass - 1, 0);
    ASSERT_LE(for_speed, settings.optimize_rounds);
    ASSERT_LE(std::ssize(rounds) - for_speed, settings.rounds + (drives_card ? 3 : 0) + (attempt.stored.given ? 1 : 0));
    if (!attempt.result) continue;
    ASSERT_EQ(attempt.result->passed(), first_pass != rounds.end());
    for (const Verdict& round : rounds) ASSERT_GE(attempt.result->speedup, round.speedup);
    if (attempt.trace.find("suspend") == std::string::npos && attempt.trace.find("await-disk") == std::string::npos) {
      ASSERT_EQ(attempt.result->passed(), attempt.has_judged_a_pass);
    }
    passes += attempt.result->passed() ? 1 : 0;
  }
  EXPECT_GT(passes, 500);
  EXPECT_GT(resumptions, 300);
}

}  // namespace
}  // namespace opsmith::daemon::attempt_policy_test
