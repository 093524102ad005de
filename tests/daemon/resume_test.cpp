#include "daemon/campaign/resume.hpp"

#include "daemon/campaign/selection.hpp"
#include "daemon/store/output_folder.hpp"
#include "daemon/store/store_format.hpp"
#include "tests/support.hpp"

namespace opsmith::daemon {
namespace {

using sandbox::Status;

class Resuming : public InFolder {
 protected:
  Resuming() {
    for (const char* name : {"1_Passed.py", "2_Failed.py", "3_Spoiled.py", "4_Open.py"})
      base::write_file(at("level1") / name, "");
    plan_ = {
        .operators = list_levels(folder(), "1").operators, .output = at("out"), .origin = {"claude", "m", "emulator"}};
    output_.emplace(plan_);
    output_->store().register_tasks(plan_, find_remaining(plan_, {}).to_run);
    finish(0, Status::passed);
    finish(1, Status::compile_error);
    finish(2, Status::infra_error);
    open_attempt_ = output_->store().begin_attempt({plan_.operators[3]}, plan_).attempt;
  }

  void finish(size_t index, Status status, int sample = 1) {
    Result result = output_->store().begin_attempt({plan_.operators[index], sample}, plan_);
    result.verdict.status = status;
    output_->store().finish_attempt(plan_.operators[index].name, result);
  }

  /// The ids that a new process would run; 13 is the second sample of 3.
  std::vector<int> to_run() {
    output_.reset();
    output_.emplace(plan_);
    std::vector<int> ids;
    const std::vector<Task> tasks = find_remaining(plan_, output_->store().operators()).to_run;
    ids.reserve(tasks.size());
    for (const Task& task : tasks) ids.push_back(task.op.id + 10 * (task.sample - 1));
    return ids;
  }

  Plan plan_;
  std::optional<OutputFolder> output_;
  int64_t open_attempt_ = 0;
};

TEST_F(Resuming, RunsWhatHasNoVerdictAndOnRequestTheRest) {
  EXPECT_THAT(to_run(), ElementsAre(3, 4));
  plan_.repeat = Plan::Repeat::failed;
  EXPECT_THAT(to_run(), ElementsAre(2, 3, 4));
  plan_.repeat = Plan::Repeat::all;
  EXPECT_THAT(to_run(), ElementsAre(1, 2, 3, 4));
}

TEST_F(Resuming, APassThatWasStoredJustBeforeACrashIsKeptAndShown) {
  output_->store().add_round(open_attempt_, 1, {{{"kernel/a.cpp", "source"}}, {.status = Status::passed}}, "exited",
                             true);
  output_->store().add_round(open_attempt_, 2, {{{"kernel/a.cpp", "slower"}}, {.status = Status::passed}}, "exited",
                             false);
  EXPECT_THAT(to_run(), ElementsAre(3));
  EXPECT_EQ(base::read_file(at("out/4_Open/kernel/a.cpp")), "source");
  EXPECT_TRUE(sandbox::parse_verdict(base::read_file(at("out/4_Open/verdict.json"))).passed());
}

TEST_F(Resuming, NeitherAnOutageNorAWorseRetryDisplacesAResult) {
  Store& store = output_->store();
  plan_.repeat = Plan::Repeat::failed;
  store.register_tasks(plan_, {{plan_.operators[1]}});
  finish(1, Status::no_candidate);
  EXPECT_EQ(store.find("2_Failed").result->verdict.status, Status::compile_error);
  EXPECT_TRUE(store.find("2_Failed").is_settled());

  plan_.repeat = Plan::Repeat::all;
  store.register_tasks(plan_, {{plan_.operators[0]}});
  finish(0, Status::infra_error);
  EXPECT_TRUE(store.find("1_Passed").result->verdict.passed());
  EXPECT_TRUE(store.find("1_Passed").due);
  finish(0, Status::no_candidate);
  EXPECT_EQ(store.find("1_Passed").result->verdict.status, Status::no_candidate);
}

TEST_F(Resuming, AChangedOperatorOrHelperModuleRunsAgain) {
  base::write_file(at("level1/2_Failed.py"), "from helper import f");
  base::write_file(at("level1/helper.py"), "");
  finish(1, Status::compile_error);
  base::write_file(at("level1/helper.py"), "changed");
  base::write_file(at("level1/1_Passed.json"), "{}");
  EXPECT_THAT(to_run(), ElementsAre(1, 2, 3, 4));
}

TEST_F(Resuming, AnotherModelIsNotMixedIn) {
  plan_.origin.model = "other";
  EXPECT_THAT(error_of([&] { to_run(); }), HasSubstr("from agent claude, model m, backend emulator"));
  plan_.repeat = Plan::Repeat::all;
  EXPECT_EQ(to_run().size(), 4);
}

TEST_F(Resuming, AGivenKernelIsNoWayToReplaceAnotherBackendsResult) {
  plan_.operators.resize(2);
  for (PlannedOperator& op : plan_.operators) op.given = std::make_shared<GivenKernel>(GivenKernel{.digest = "mine"});
  EXPECT_THAT(to_run(), ElementsAre(1, 2));
  plan_.origin.backend = "cann";
  EXPECT_THAT(error_of([&] { return to_run(); }), HasSubstr("has a result for 1_Passed from"));
}

TEST_F(Resuming, MoreSamplesAreAddedAndFewerLeaveNoneWaiting) {
  plan_.samples = 2;
  EXPECT_THAT(to_run(), ElementsAre(3, 4, 11, 12, 13, 14));
  Store& store = output_->store();
  store.register_tasks(plan_, find_remaining(plan_, store.operators()).to_run);
  finish(1, Status::passed, 2);
  finish(0, Status::crash, 2);
  EXPECT_EQ(store.find("2_Failed").result->sample, 2);
  EXPECT_EQ(store.find("1_Passed").result->sample, 1);
  EXPECT_EQ(store.find("3_Spoiled").attempts, 0);

  plan_.samples = 1;
  store.register_tasks(plan_, {});
  EXPECT_EQ(store.find("2_Failed").samples.size(), 2);
  EXPECT_EQ(store.find("4_Open").samples.size(), 1);
  plan_.repeat = Plan::Repeat::failed;
  EXPECT_THAT(to_run(), ElementsAre(3, 4));
  plan_.repeat = Plan::Repeat::all;
  output_->store().register_tasks(plan_, {});
  EXPECT_EQ(output_->store().find("2_Failed").samples.size(), 1);
}

TEST_F(Resuming, ALaterFormatIsRefusedUntouched) {
  output_.reset();
  const fs::path file = Store::file_in(plan_.store_folder());
  base::Database(file, kStateSchema).execute("PRAGMA user_version = 99");
  const std::string before = base::read_file(file);
  EXPECT_THAT(error_of([&] { to_run(); }), HasSubstr("format version 99"));
  EXPECT_EQ(base::read_file(file), before);
}

TEST_F(Resuming, RunsShareAFolderButNoOperatorAndNoOtherModel) {
  base::write_file(at("level2/1_Passed.py"), "");
  Plan other{.operators = {plan_.operators[0]}, .output = plan_.output, .origin = plan_.origin};
  EXPECT_THAT(error_of([&] { return OutputFolder(other); }), HasSubstr("in use by another opsmith run"));
  other.operators = list_levels(folder(), "2").operators;
  EXPECT_EQ(OutputFolder(other).store().find(plan_.operators[3].key).open.count, 1)
      << "a living run's attempt is left alone";
  EXPECT_EQ(other.operators[0].key, "level2/1_Passed");
  other.origin.model = "other";
  EXPECT_THAT(error_of([&] { return OutputFolder(other); }), HasSubstr("model other"));
}

TEST_F(Resuming, AnAttemptIsTakenUpOnlyByThePlanThatBeganIt) {
  output_->store().note_progress(open_attempt_, {.session = "s", .heard_round = 1, .used_ms = 5000});
  to_run();
  const Task task{plan_.operators[3]};
  Plan other = plan_;
  other.origin.model = "other";
  EXPECT_FALSE(output_->store().reopen_attempt(task, other));
  const std::optional<Unfinished> unfinished = output_->store().reopen_attempt(task, plan_);
  ASSERT_TRUE(unfinished);
  EXPECT_EQ(unfinished->result.attempt, open_attempt_);
  EXPECT_EQ(unfinished->progress.session, "s");
  EXPECT_EQ(unfinished->progress.used_ms, 5000);
}

TEST_F(Resuming, WhatKeepsAnAttemptFromGoingOnIsNamed) {
  Store& store = output_->store();
  const Task task{plan_.operators[3]};
  plan_.criteria.soc = "A";
  store.begin_attempt(task, plan_);
  EXPECT_EQ(store.changes_since_cut_off(task, plan_), "");
  plan_.criteria = {.checks = sandbox::Checks::thorough, .soc = "B"};
  EXPECT_EQ(store.changes_since_cut_off(task, plan_),
            "it had --checks benchmark --soc A, and this run has --checks thorough --soc B");
  EXPECT_EQ(store.changes_since_cut_off({plan_.operators[0]}, plan_), "") << "it is finished";
}

TEST_F(Resuming, WhatWasCancelledStaysSoWhenTheDaemonRestartsTheCampaign) {
  output_->store().cancel({"4_Open"});
  plan_.keeps_cancelled = true;
  EXPECT_THAT(to_run(), ElementsAre(3));
  plan_.keeps_cancelled = false;
  EXPECT_THAT(to_run(), ElementsAre(3, 4));
}

}  // namespace
}  // namespace opsmith::daemon
