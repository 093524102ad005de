#include "daemon/store/output_folder.hpp"

#include "daemon/campaign/resume.hpp"
#include "daemon/campaign/selection.hpp"
#include "daemon/export/export_job.hpp"
#include "daemon/reports/reporter.hpp"
#include "daemon/reports/results_file.hpp"
#include "daemon/store/read_status.hpp"
#include "daemon/store/store_format.hpp"
#include "tests/support.hpp"

namespace opsmith::daemon {
namespace {

using sandbox::Checks;
using sandbox::Status;
using sandbox::Verdict;
using testing::AllOf;
using testing::IsEmpty;
using testing::Key;

/// An output folder of two operators, with attempts that are entered by hand.
class Outputs : public InFolder {
 protected:
  Outputs() {
    for (const char* name : {"1_A.py", "2_B.py"}) base::write_file(at("level1") / name, name);
    plan_ = {.benchmark = folder(),
             .operators = list_levels(folder(), "1").operators,
             .output = at("out"),
             .origin = {"claude", "m", "emulator"},
             .criteria = {"standard", Checks::thorough, "Ascend910B2"}};
    start();
  }

  /// As a new process does. Returns its warnings.
  std::vector<std::string> start() {
    output_.reset();
    output_.emplace(plan_);
    const Remaining remaining = find_remaining(plan_, store().operators());
    store().register_tasks(plan_, remaining.to_run);
    for (const Task& task : remaining.to_run) output_->publish(task.op.key);
    std::vector<std::string> warnings = output_->take_warnings();
    warnings.insert(warnings.end(), remaining.warnings.begin(), remaining.warnings.end());
    return warnings;
  }

  Store& store() { return output_->store(); }

  Verdict verdict(Status status) const {
    const Criteria& criteria = plan_.criteria;
    return {
        .status = status, .precision_rule = criteria.precision_rule, .checks = criteria.checks, .soc = criteria.soc};
  }

  /// An attempt of these rounds, whose model says `words`. The last round stands.
  void attempt(size_t index, const std::vector<Verdict>& rounds, const std::string& words, int sample = 1) {
    Result result = output_->begin_attempt({plan_.operators[index], sample});
    output_->recording().add(result.attempt, {.caller = {.session = "s", .purpose = "main"},
                                              .request = {{"messages", {{{"role", "user"}, {"content", "task"}}}}},
                                              .reply = {{"content", words}},
                                              .started_ms = result.started_ms});
    for (const Verdict& round : rounds)
      store().add_round(result.attempt, ++result.best_round, {{{"kernel/a.cpp", words}}, round}, "exited", true);
    result.verdict = rounds.back();
    store().finish_attempt(plan_.operators[index].key, result);
    output_->publish(plan_.operators[index].key);
  }

  /// An attempt that is cut off once it has this pass, as its first round or as the given kernel.
  void cut_off_after(const Verdict& pass, int round) {
    const Result result = output_->begin_attempt({plan_.operators[0]});
    store().add_round(result.attempt, round, {{{"kernel/a.cpp", "kept"}}, pass}, "", true);
    store().mark_interrupted("1_A");
  }

  Verdict estimated(double microseconds) const {
    Verdict pass = verdict(Status::passed);
    pass.estimate = {microseconds, 10};
    return pass;
  }

  /// Each sample's operator and last words. Its line of the manifest goes to `manifest_`.
  std::vector<std::string> exported(const ExportCriteria& filter = {}) {
    ExportJob job({plan_.output}, at("set"), filter, std::nullopt);
    export_trajectories(job, {.format = "agent_dataset", .system = "S"});
    left_out_ = job.filter.left_out();
    export_warnings_ = job.warnings;
    std::vector<std::string> samples;
    if (job.folder.count() == 0) return samples;
    job.folder.commit();
    trajectories::LineReader lines(at("set/manifest.jsonl"));
    while (const auto line = lines.next()) {
      manifest_ = Json::parse(*line);
      const Json sample = Json::parse(base::read_file(at("set") / base::text_member(manifest_, "file")));
      samples.push_back(base::text_member(manifest_, "operator") + ": " +
                        base::text_member(sample["messages"].back(), "content"));
    }
    return samples;
  }

  /// Writes the reports as a run does, and returns results.json.
  Json report() {
    SharedStatus status;
    status.update([&](CampaignStatus& it) {
      it = {.output = plan_.output, .run = RunInfo::of(plan_), .started_ms = store().started_ms()};
      for (const StoredOperator& op : store().operators()) it.operators.push_back({op, true});
    });
    Reporter reporter(plan_, status, *output_, [&](const std::string& line) { told_.push_back(line); });
    reporter.finish();
    reporter.finish();
    Json written = Json::parse(base::read_file(plan_.output / kResultsFile));
    EXPECT_EQ(Json(results_json(read_status(plan_.output))), written) << "the store gives another status";
    EXPECT_EQ(Json(results_json(read_status(plan_.output / kResultsFile))), written)
        << "the file reads back as another";
    return written;
  }

  /// Turns both databases into what format 3 would have held.
  void make_released() {
    output_.reset();
    const fs::path old = at("old.db");
    {
      base::Database state(old, {3, {kFormat3}});
      state.execute("PRAGMA foreign_keys = OFF");
      state.execute("ATTACH ? AS new", Store::file_in(plan_.store_folder()).native());
      for (const char* table : {"operator", "attempt", "round", "source", "sample"}) {
        base::Statement columns =
            state.query("SELECT group_concat(name) FROM pragma_table_info(?, 'main')", std::string_view(table));
        columns.next();
        state.execute(fmt::format("INSERT INTO main.{0} SELECT {1} FROM new.{0}", table, columns.text(0)));
      }
      for (const char* table : {"attempt", "round"})
        state.execute(
            fmt::format("UPDATE main.{} SET verdict = json_remove(verdict, '$.checks', '$.soc', '$.hazards')", table));
      base::Database recording(plan_.store_folder() / "recording.db", {5, {""}});
      for (const char* step :
           {"DROP TABLE draw", "DROP TABLE attempt", "ALTER TABLE exchange DROP sources", "PRAGMA user_version = 3"})
        recording.execute(step);
    }
    fs::rename(old, Store::file_in(plan_.store_folder()));
  }

  bool is_published(const char* name) const { return fs::exists(at("out/agent_dataset/level_1") / name); }

  Plan plan_;
  std::optional<OutputFolder> output_;
  Json manifest_;
  std::map<std::string, size_t> left_out_;
  std::vector<std::string> export_warnings_;
  std::vector<std::string> told_;
};

TEST_F(Outputs, ThePassOfAnOperatorThatWasCorrectedIsWithdrawn) {
  attempt(0, {verdict(Status::passed)}, "old");
  attempt(1, {verdict(Status::passed)}, "b");
  base::write_file(at("level1/1_A.py"), "corrected");
  EXPECT_THAT(exported(), ElementsAre("2_B: b"));
  EXPECT_THAT(left_out_, ElementsAre(Key(HasSubstr("the operator has changed"))));
  EXPECT_THAT(exported({.takes_stale = true}), ElementsAre("1_A: old", "2_B: b"));

  ASSERT_TRUE(is_published("1_A_aug00.json"));
  EXPECT_THAT(start(), ElementsAre(HasSubstr("1_A has changed")));
  EXPECT_FALSE(is_published("1_A_aug00.json"));
  store().cancel({"1_A"});
  EXPECT_EQ(report()["operators"][0]["status"], "CANCELLED");
  base::remove_tree(at("level1"));
  EXPECT_THAT(exported(), ElementsAre("2_B: b")) << "the store remembers what is no longer on disk";
}

TEST_F(Outputs, OtherCriteriaAreRefusedByNameOrRedone) {
  attempt(0, {verdict(Status::passed)}, "old");
  const Criteria first = plan_.criteria;
  for (const auto& [other, words] : std::vector<std::pair<Criteria, std::string>>{
           {{"old-verifier", first.checks, first.soc},
            "--precision standard, and this run has --precision old-verifier"},
           {{"standard", Checks::benchmark, first.soc}, "--checks thorough, and this run has --checks benchmark"},
           {{"standard", first.checks, "Ascend910B4"}, "--soc Ascend910B2, and this run has --soc Ascend910B4"}}) {
    plan_.criteria = other;
    EXPECT_THAT(error_of([&] { start(); }), HasSubstr(words));
    EXPECT_THAT(exported(), ElementsAre("1_A: old"));
  }
  plan_.repeat = Plan::Repeat::all;
  EXPECT_THAT(start(), ElementsAre(HasSubstr("1_A were judged with --soc Ascend910B2")));
  attempt(0, {verdict(Status::passed)}, "new");
  EXPECT_THAT(exported(), ElementsAre("1_A: new"));
  EXPECT_THAT(left_out_, ElementsAre(Key(HasSubstr("now judged with --soc Ascend910B4"))));
}

TEST_F(Outputs, AnAttemptGoesOnWithItsBestTryUnderItsOwnCriteria) {
  const Task task{plan_.operators[0]};
  const int64_t id = output_->begin_attempt(task).attempt;
  Verdict timed = verdict(Status::passed);
  timed.speedup = 2;
  store().keep_best_try(id, 1, {{{"kernel/a.cpp", "first"}, {"kernel/b.cpp", ""}}, verdict(Status::passed)});
  store().keep_best_try(id, 1, {{{"kernel/a.cpp", "faster"}}, timed});
  start();
  Plan other = plan_;
  other.criteria.checks = Checks::benchmark;
  EXPECT_FALSE(store().reopen_attempt(task, other));
  const auto tried = store().reopen_attempt(task, plan_).value().best_try.value();
  EXPECT_EQ(tried.candidate, (sandbox::Candidate{{"kernel/a.cpp", "faster"}}));
  EXPECT_EQ(tried.verdict.speedup, 2);
  store().add_round(id, 1, {{}, verdict(Status::crash)}, "exited", true);
  EXPECT_FALSE(store().reopen_attempt(task, plan_).value().best_try);
}

TEST_F(Outputs, TheManifestSaysWhatWasCheckedAndAnExportChoosesByIt) {
  Verdict partial = verdict(Status::passed);
  partial.cases = {.total = 5, .passed = 3, .skipped = 2};
  partial.skips = {{4, "", "too large"}, {5, "", "too large"}};
  partial.hazards = {"a race"};
  partial.notes = {"a note"};
  attempt(0, {partial}, "a");
  EXPECT_THAT(
      exported({.checks = "thorough", .socs = {"ascend910b2"}, .min_cases = 3, .max_skipped = 2, .max_hazards = 1}),
      ElementsAre("1_A: a"));
  const Json expected =
      Json::parse(R"({"cases_total": 5, "cases_skipped": 2, "checks": "thorough", "soc": "Ascend910B2",
                                        "skips": ["too large"], "hazards": ["a race"], "notes": ["a note"]})");
  const Json read_again = to_json(trajectories::parse_provenance(manifest_));
  for (const auto& [key, value] : expected.items())
    EXPECT_EQ(std::pair(manifest_[key], read_again[key]), std::pair(value, value));
  for (const auto& [filter, flag] :
       std::vector<std::pair<ExportCriteria, std::string>>{{{.checks = "benchmark"}, "--checks"},
                                                           {{.socs = {"ascend910b4"}}, "--soc"},
                                                           {{.min_cases = 4}, "--min-cases"},
                                                           {{.max_skipped = 1}, "--max-skipped"},
                                                           {{.max_hazards = 0}, "--max-hazards"}}) {
    EXPECT_THAT(exported(filter), IsEmpty());
    EXPECT_THAT(left_out_, ElementsAre(Key(HasSubstr(flag))));
  }
}

TEST_F(Outputs, AReleasedStoreExportsAndResumesWithoutItsUnsoundPasses) {
  plan_.criteria.checks = Checks::benchmark;
  plan_.samples = 2;
  start();
  Verdict slow = verdict(Status::passed);
  slow.skips = {{2, "", "k.cpp:9: the launch is too big to emulate in time: 1 of 40 cores had finished"}};
  Verdict broken = verdict(Status::passed);
  broken.notes = {kChangedAfterTry};
  Verdict racy = verdict(Status::passed);
  racy.notes = {"k.cpp:3: no barrier. This can pass here and fail on the chip"};
  attempt(0, {slow}, "slow");
  attempt(0, {broken}, "Giving up.", 2);
  attempt(1, {racy}, "b");
  base::write_file(at("out/agent_dataset/level_1/1_A_aug00.json"), "as it was published then");
  report();
  make_released();

  for (const bool is_migrated : {false, true}) {
    EXPECT_THAT(exported(), ElementsAre("2_B: b"));
    EXPECT_THAT(left_out_, ElementsAre(Key(HasSubstr("broken ending")), Key(HasSubstr("skipped for slowness"))));
    EXPECT_EQ(std::tuple(manifest_["checks"], manifest_["hazards"].size(), manifest_["notes"].size()),
              std::tuple(Json("benchmark"), 1U, 0U));
    EXPECT_EQ(Store(plan_.store_folder(), Store::ReadOnly()).find("1_A").passed_samples(), 2);
    EXPECT_TRUE(Store::predates_thorough_checks(plan_.store_folder()));
    EXPECT_EQ(start().size(), is_migrated ? 0 : 2);
  }
  EXPECT_FALSE(is_published("1_A_aug00.json"));
  EXPECT_TRUE(is_published("2_B_aug00.json"));
  plan_.criteria.checks = Checks::thorough;
  plan_.repeat = Plan::Repeat::all;
  start();
  EXPECT_FALSE(Store::predates_thorough_checks(plan_.store_folder()));
}

TEST_F(Outputs, ALostStateIsNamedAndItsIdsAreNotGivenAgain) {
  attempt(0, {verdict(Status::crash)}, "a failed");
  output_.reset();
  base::write_file(Store::file_in(plan_.store_folder()), std::string(5000, 'x'));
  EXPECT_THAT(error_of([&] { start(); }), AllOf(HasSubstr("state.db is damaged"), HasSubstr("move it away")));
  base::write_file(Store::file_in(plan_.store_folder()), "");
  EXPECT_THAT(exported(), IsEmpty());
  EXPECT_THAT(export_warnings_, ElementsAre(HasSubstr("state.db lacks the verdicts of 1 attempt")));

  EXPECT_THAT(start(), ElementsAre(HasSubstr("state.db has been deleted, emptied or replaced")));
  EXPECT_THAT(start(), IsEmpty());
  attempt(1, {verdict(Status::passed)}, "b passed");
  EXPECT_THAT(exported(), ElementsAre("2_B: b passed"));
  EXPECT_THAT(exported({.statuses = {trajectories::kUnjudged}}), ElementsAre("1_A: a failed"));
}

TEST_F(Outputs, ALostOrForeignRecordingIsNamedAndGivesNoConversation) {
  attempt(0, {verdict(Status::passed)}, "a");
  output_->begin_attempt({plan_.operators[1]});
  output_.reset();
  const fs::path file = plan_.store_folder() / "recording.db";
  fs::remove(file);
  EXPECT_THAT(start(), ElementsAre(HasSubstr("recording.db has been deleted or emptied")));
  EXPECT_FALSE(store().reopen_attempt({plan_.operators[1]}, plan_));

  output_->recording().add({1, "9_Other", 1, 5});
  output_->recording().add(1, {.caller = {.purpose = "main"},
                               .request = {{"messages", {{{"role", "user"}, {"content", "task"}}}}},
                               .reply = {{"content", "other"}}});
  base::remove_tree(at("out/1_A"));
  EXPECT_THAT(start(), ElementsAre(HasSubstr("recording.db is another folder's")));
  EXPECT_THAT(exported(), IsEmpty());
  EXPECT_TRUE(is_published("1_A_aug00.json"));
}

TEST_F(Outputs, AFailedWriteIsSaidOnceAndBlocksNothingElse) {
  base::write_file(at("out/agent_dataset"), "mine");
  fs::create_directories(at("out/batch_report.md/mine"));
  attempt(0, {verdict(Status::passed)}, "a");
  attempt(1, {verdict(Status::passed)}, "b");
  start();
  Json results = report();
  EXPECT_THAT(told_, ElementsAre(HasSubstr("agent_dataset: it is not a folder"), HasSubstr("batch_report.md")));
  EXPECT_EQ(results["summary"]["passed"], 2);
  EXPECT_THAT(results["unwritten"].get<std::string>(), HasSubstr("agent_dataset"));
  EXPECT_EQ(base::read_file(at("out/2_B/kernel/a.cpp")), "b");

  for (const char* name : {"out/agent_dataset", "out/batch_report.md"}) base::remove_tree(at(name));
  start();
  EXPECT_EQ(report()["unwritten"], nullptr);
  EXPECT_TRUE(is_published("1_A_aug00.json") && is_published("2_B_aug00.json"));
  EXPECT_FALSE(fs::exists(plan_.store_folder() / "replaced"));
}

TEST_F(Outputs, OnePassingSampleMakesAPassWhateverBecomesOfTheOthers) {
  plan_.samples = 2;
  plan_.operators.pop_back();
  base::remove_tree(plan_.output);
  start();
  attempt(0, {verdict(Status::passed)}, "a");
  for (const bool is_cancelled : {false, true}) {
    if (is_cancelled) store().cancel({"1_A"});
    Json results = report();
    EXPECT_EQ(results["summary"]["passed"], 1);
    EXPECT_EQ(results["summary"]["pass_at_k"]["1"], 1);
    EXPECT_EQ(results["operators"][0]["samples"][1]["status"], is_cancelled ? "CANCELLED" : "PENDING");
    EXPECT_EQ(read_status(plan_.output).totals().has_work_left(), !is_cancelled);
  }
}

TEST_F(Outputs, ARoundThatFailedOnlyThoroughChecksCountsTowardsTheBenchmarksRate) {
  Verdict nearly = verdict(Status::incorrect_numerical);
  nearly.fails_only_thorough_checks = true;
  attempt(0, {nearly, verdict(Status::crash)}, "a");
  attempt(1, {verdict(Status::crash)}, "b");
  Json results = report();
  EXPECT_EQ(results["checks"], "thorough");
  EXPECT_EQ(results["summary"]["passed"], 0);
  EXPECT_EQ(results["summary"]["passed_benchmark_checks"], 1);
  EXPECT_THAT(base::read_file(at("out/batch_report.md")), HasSubstr("checks: thorough; 1 of 2 pass benchmark checks"));
  EXPECT_THAT(base::read_file(at("out/final_batch_report.md")),
              HasSubstr("pass@1 0.0%; under benchmark checks, pass@1 50.0%"));
}

TEST_F(Outputs, StatusComesFromTheStoreAndOnlyALivingRunsAttemptsAreRunning) {
  attempt(0, {verdict(Status::passed)}, "right");
  report();
  base::write_file(plan_.output / kResultsFile, "{");
  Result open = output_->begin_attempt({plan_.operators[1]});
  store().add_round(open.attempt, 1, {{}, verdict(Status::crash)}, "exited", true);
  const auto shown = [&] {
    const CampaignStatus status = read_status(plan_.output);
    const OperatorRow& second = status.operators.at(1);
    return fmt::format("{} {}: {}, {} in round {}", status.run.origin.model, name_of(status.state),
                       status.operators.at(0).status(), second.status(), second.rounds());
  };
  EXPECT_EQ(shown(), "m running: PASSED, RUNNING in round 2");
  output_.reset();
  EXPECT_EQ(shown(), "m interrupted: PASSED, PENDING in round 0");
}

TEST_F(Outputs, AVerdictIsShownOnlyOnceItsFilesAreWritten) {
  Result result = output_->begin_attempt({plan_.operators[0]});
  result.verdict = verdict(Status::crash);
  store().finish_attempt("1_A", result);
  EXPECT_EQ(read_status(plan_.output).operators.at(0).status(), "RUNNING");
  output_->publish("1_A");
  EXPECT_EQ(read_status(plan_.output).operators.at(0).status(), "CRASH");
}

TEST_F(Outputs, TheBestEstimateStandsForAnOperatorAndIsExportedFirst) {
  plan_.samples = 3;
  start();
  attempt(0, {estimated(80)}, "slow", 1);
  attempt(0, {estimated(20)}, "fast", 2);
  attempt(0, {verdict(Status::passed)}, "from before estimates", 3);
  EXPECT_EQ(base::read_file(at("out/1_A/kernel/a.cpp")), "fast");
  EXPECT_EQ(report()["summary"]["estimates"], (Json{{"operators", 1}, {"times_floor", 2}}));
  EXPECT_THAT(exported(), ElementsAre("1_A: fast", "1_A: slow", "1_A: from before estimates"));
  EXPECT_THAT(exported({.max_times_floor = 2}), ElementsAre("1_A: fast"));
  EXPECT_EQ(left_out_.size(), 2);
}

TEST_F(Outputs, APassThatWasCutOffYieldsToNoSlowerOneAndAMeasurementToNoEstimate) {
  plan_.optimize_rounds = 1;
  cut_off_after(estimated(20), 1);
  attempt(0, {estimated(80)}, "slower");
  EXPECT_EQ(base::read_file(at("out/1_A/kernel/a.cpp")), "kept");

  plan_.origin.backend = "cann";
  plan_.repeat = Plan::Repeat::all;
  start();
  Verdict measured = verdict(Status::passed);
  measured.speedup = 0.5;
  cut_off_after(measured, 1);
  plan_.origin.backend = "emulator";
  plan_.repeat = Plan::Repeat::nothing;
  EXPECT_THAT(error_of([&] { return start(); }), HasSubstr("a kernel for 1_A that a card has timed"));
}

TEST_F(Outputs, AResultStandsOnlyIfItStartedFromTheKernelThatIsGivenNow) {
  const auto give = [&](const char* digest) {
    plan_.operators[0].given = std::make_shared<GivenKernel>(GivenKernel{.digest = digest});
    return start();
  };
  attempt(0, {estimated(80)}, "the model's");
  EXPECT_THAT(give("first"), ElementsAre(HasSubstr("1_A has a result that did not start from this kernel")));
  cut_off_after(estimated(20), 0);
  EXPECT_THAT(give("first"), IsEmpty());
  EXPECT_EQ(base::read_file(at("out/1_A/kernel/a.cpp")), "kept");
  EXPECT_TRUE(fs::is_empty(at("out/agent_dataset/level_1")));
  EXPECT_EQ(report()["operators"][0]["given_kernel"], "kept");
  plan_.operators[0].given = nullptr;
  start();
  EXPECT_FALSE(store().find("1_A").due);
  EXPECT_THAT(give("second"), testing::SizeIs(1));
  plan_.optimize_rounds = 1;
  cut_off_after(estimated(20), 0);
  EXPECT_EQ(store().changes_since_cut_off({plan_.operators[0]}, plan_), "");
  give("third");
  EXPECT_EQ(store().changes_since_cut_off({plan_.operators[0]}, plan_), "it did not start from this kernel");
}

}  // namespace
}  // namespace opsmith::daemon
