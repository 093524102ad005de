#include "daemon/campaign/resume.hpp"

#include "daemon/campaign/output_folder.hpp"
#include "tests/support.hpp"

namespace opsmith::daemon {
namespace {

using sandbox::Status;

class Resuming : public InFolder {
 protected:
  Resuming() {
    for (const char* name : {"1_Passed.py", "2_Failed.py", "3_Spoiled.py", "4_Open.py"})
      base::write_file(at("level1") / name, "");
    plan_ = {.level = 1,
             .operators = sandbox::list_operators(at("level1")),
             .output = at("out"),
             .origin = {"claude", "m", "emulator"}};
    output_.emplace(plan_);
    output_->store().enrol(plan_, plan_.operators);
    finish(0, Status::passed);
    finish(1, Status::compile_error);
    finish(2, Status::infra_error);
    open_attempt_ = output_->store().begin_attempt(plan_.operators[3], plan_).attempt;
  }

  void finish(size_t index, Status status) {
    Result result = output_->store().begin_attempt(plan_.operators[index], plan_);
    result.verdict.status = status;
    output_->store().finish_attempt(plan_.operators[index].name, result);
  }

  /// The ids that a new process would run.
  std::vector<int> to_run() {
    output_.reset();
    output_.emplace(plan_);
    std::vector<int> ids;
    for (const sandbox::Operator& op : find_remaining(plan_, output_->store().operators()).to_run) ids.push_back(op.id);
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
  output_->store().add_round(open_attempt_, 1, {{{"kernel/a.cpp", "source"}}, {.status = Status::passed}}, "exited");
  EXPECT_THAT(to_run(), ElementsAre(3));
  EXPECT_EQ(base::read_file(at("out/4_Open/kernel/a.cpp")), "source");
  EXPECT_TRUE(sandbox::parse_verdict(base::read_file(at("out/4_Open/verdict.json"))).passed());
}

TEST_F(Resuming, NeitherAnOutageNorAWorseRetryDisplacesAResult) {
  Store& store = output_->store();
  plan_.repeat = Plan::Repeat::failed;
  store.enrol(plan_, {plan_.operators[1]});
  finish(1, Status::no_candidate);
  EXPECT_EQ(store.find("2_Failed").result->verdict.status, Status::compile_error);
  EXPECT_TRUE(store.find("2_Failed").is_settled());

  plan_.repeat = Plan::Repeat::all;
  store.enrol(plan_, {plan_.operators[0]});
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

TEST_F(Resuming, OneProcessHasTheFolder) {
  EXPECT_THAT(error_of([&] { return OutputFolder(plan_); }), HasSubstr("in use by another opsmith run"));
}

}  // namespace
}  // namespace opsmith::daemon
