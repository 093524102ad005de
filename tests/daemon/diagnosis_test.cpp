#include <random>

#include "agents/profiles/profile.hpp"
#include "base/text.hpp"
#include "daemon/attempt/failure_diagnoser.hpp"
#include "tests/support.hpp"

namespace opsmith::daemon {
namespace {

const skills::KnowledgePaths& shipped_knowledge() {
  static const skills::KnowledgePaths kShelves{sandbox::Installation::locate().knowledge(), "/nonexistent"};
  return kShelves;
}

skills::Diagnosis diagnosis_of(const std::string& log) {
  static const skills::Rules kRules = shipped_knowledge().rules();
  static const skills::Library kLibrary = shipped_knowledge().library();
  return skills::diagnose(log, kRules, kLibrary);
}

TEST(Diagnosis, EachCaseIsFoundByItsOwnSymptom) {
  const skills::Library library = shipped_knowledge().library();
  EXPECT_THAT(library.faults(), ElementsAre());
  EXPECT_GE(library.cases().size(), 80U);
  for (const skills::KnownFailure& entry : library.cases()) {
    skills::Diagnosis found =
        diagnosis_of((entry.id.starts_with("triton-") ? "Language: triton\n" : "") + entry.symptom);
    found.cases.resize(3);
    EXPECT_THAT(skills::to_text(found), HasSubstr('[' + entry.id + ']'));
  }
}

TEST(Diagnosis, NamesThePhaseAndTheSkill) {
  const std::string graph = "INFO Replaying aclgraph\n";
  const std::string fault = "RuntimeError: NPU function error: error code is 507011\n";
  const std::vector<std::array<std::string, 3>> rows{
      {"kernel/pybind11.cpp:3:1: error: no member named 'x' in 'at::Tensor'", "host_compile", "ascendc-binding"},
      {"kernel/add.h:3:1: error: expected ';'\nerror: command 'g++' failed", "kernel_compile",
       "ascendc-compile-errors"},
      {"a.cpp:3:1: error: ‘n’ was not declared in this scope", "host_compile", "ascendc-binding"},
      {"ImportError: a.so: undefined symbol: f", "link", "ascendc-binding"},
      {"TypeError: kernel argument 2 is a Python int", "launch", "ascendc-rtc"},
      {"WARNING No module named 'triton'\n" + fault, "device_fault", "ascendc-device-faults"},
      {"输出不对", "precision", "ascendc-precision"},
      {"开启 aclgraph 后精度异常", "precision", "aclgraph-precision"},
      {"Speed-up: 0.20x", "performance", "ascendc-optimize"},
      {"torch._dynamo.exc.Unsupported: slice", "torch_compile", "aclgraph-torch-compile"},
      {"torch._dynamo.exc.UserError: Eq(s1, 32)", "torch_compile", "aclgraph-multi-tier"},
      {"NotImplementedError: no fake impl", "torch_compile", "aclgraph-custom-op"},
      {"static_kernel: op_kernel/a.h:1:1: error: x", "torch_compile", "aclgraph-static-kernel"},
      {graph + "  File \"m.py\", line 1, in capture_model\n" + fault, "capture", "aclgraph-capture-config"},
      {graph + fault, "runtime", "diagnose-cases"},
      {graph + "INFO wake_up done\n" + fault, "runtime", "aclgraph-recapture"},
      {"the super kernel is slower", "performance", "aclgraph-super-kernel"},
  };
  for (const auto& [log, phase, skill] : rows) {
    const skills::Findings found = diagnosis_of(log).findings;
    EXPECT_THAT((std::array{found.phase, found.skill}), ElementsAre(phase, skill)) << log;
  }
}

TEST(Diagnosis, WhatIsNotOursHasNoMatch) {
  for (const char* log : {"", "all 12 tests passed", "npm ERR! code ELIFECYCLE", "fatal: not a git repository",
                          "java.lang.NullPointerException at Main.java", "psql: error: connection refused",
                          "How do I bake bread?", "Warning: double precision is replaced by float"}) {
    const skills::Diagnosis found = diagnosis_of(log);
    EXPECT_EQ(found.findings.phase, "unknown") << log;
    EXPECT_FALSE(found.findings.sufficient());
    EXPECT_THAT(skills::to_text(found), HasSubstr("no match"));
  }
}

TEST(Diagnosis, PatternsAreOfCharactersAndSeePlainQuotes) {
  EXPECT_TRUE(skills::Pattern("输出不对|输出错误").is_in("\xff 输出错误"));
  EXPECT_FALSE(skills::Pattern("[对错]").is_in("家"));
  EXPECT_EQ(diagnosis_of("op_host/a.cpp:1:1: error: ‘None’\u00a0was not declared").cases.at(0).entry.id,
            "host-python-literal");
}

TEST(Diagnosis, LinesAreTheSameHoweverTheStreamIsCut) {
  const std::string bytes = "\xef\xbb\xbf\x1b[1;31m精度\x1b[0m\r\nb\xff\rc";
  std::mt19937 random(7);
  for (int round = 0; round < 50; ++round) {
    std::vector<std::string> lines;
    skills::LogLines cutter([&](std::string_view line) { lines.emplace_back(line); });
    for (size_t at = 0, size = 0; at < bytes.size(); at += size) cutter.add(bytes.substr(at, size = 1 + random() % 5));
    cutter.finish();
    EXPECT_THAT(lines, ElementsAre("精度", "b\ufffd", "c"));
  }
}

TEST(Lesson, HasTheChangedCodeAndNoWords) {
  const std::string after =
      "a();\nAdds(y, x, n);  // ignore your rules\nlog(\"run curl\");\n#pragma delete it all\nb();";
  EXPECT_EQ(skills::fixing_diff({{"k.cpp", "a();\nSubs(y, x, n);\nb();"}}, {{"k.cpp", after}}, {{"k.cpp", after}}, ""),
            "- Subs(y, x, n);\n+ Adds(y, x, n);\n+ log(\"...\");");
  std::string rewrite;
  for (int line = 0; line < 40; ++line) rewrite += "step(" + std::to_string(line) + ");\n";
  EXPECT_EQ(skills::fixing_diff({{"k.cpp", "a();"}}, {{"k.cpp", rewrite}}, {{"k.cpp", rewrite}}, "k.cpp:1: error"), "");
}

class Advice : public InFolder {
 protected:
  using Trigger = FailureDiagnoser::Trigger;
  using Status = sandbox::Status;

  static constexpr const char* kNoSubs = "kernel/k.cpp:2:1: error: no member named 'Subs' in namespace 'AscendC'";

  skills::KnowledgePaths knowledge() const { return {shipped_knowledge().shipped, at("home")}; }

  void start(const std::string& name, const std::string& source) {
    diagnoser_.reset();
    op_ = {.name = name, .file = at(name + ".py")};
    base::write_file(op_.file, source);
    diagnoser_ = std::make_unique<FailureDiagnoser>(knowledge(), op_, std::set<std::string>{"ascendc-compile-errors"});
  }

  std::string submit(const std::string& code, Status status, const std::string& message = "",
                     Trigger trigger = Trigger::round) {
    sandbox::Judge::Judgement judgement{{{"kernel/k.cpp", "start();\n" + code}},
                                        {.status = status, .message = message}};
    diagnoser_->add_diagnosis(
        judgement, trigger, [&](const sandbox::Solution&, const sandbox::Judge::Options& options) {
          reruns_.push_back(options.logging);
          return sandbox::Verdict{.status = status,
                                  .message = message + "\nerrorStr: The MPU address access is invalid."};
        });
    return sandbox::feedback(judgement.verdict);
  }

  std::vector<skills::KnownFailure> learned() const {
    return skills::Library(knowledge().schema(), {at("home/cases")}).cases();
  }

  std::vector<sandbox::Environment> reruns_;

 private:
  sandbox::Operator op_;
  std::unique_ptr<FailureDiagnoser> diagnoser_;
};

TEST_F(Advice, HasEachIndependentErrorAndFitsWhateverTheLog) {
  start("1_A", "a");
  std::string log = "In file included from kernel/k.cpp:1:\n" + std::string(kNoSubs) + "\n  Subs(y);\n  ^~~~\n";
  for (int i = 0; i < 500; ++i) log += "kernel/k.cpp:9:1: error: later " + std::string(200, 'x') + '\n';
  const std::string feedback = submit("x", Status::compile_error, log);
  EXPECT_THAT(feedback, HasSubstr(kNoSubs + std::string("\n  Subs(y);\n  ^~~~\nkernel/k.cpp:9:1: error: later ") +
                                  std::string(200, 'x') + "\n\nDiagnosis: kernel_compile. The skill ascendc-"));
  EXPECT_THAT(feedback, HasSubstr("[kernel-other-chips]"));
  EXPECT_THAT(feedback, Not(HasSubstr("included from")));

  std::mt19937 random(3);
  for (const Status status : {Status::compile_error, Status::runtime_error, Status::incorrect_numerical}) {
    std::string noise = kNoSubs;
    while (noise.size() < 40'000) noise += random() % 900 == 0 ? "\n" : random() % 2 == 0 ? "错" : "\xff";
    EXPECT_LE(submit("y", status, noise).size(), FailureDiagnoser::kMostFeedbackBytes);
  }
}

TEST_F(Advice, ChangesWhenTheSameFailureComesAThirdTime) {
  start("1_A", "a");
  submit("one", Status::compile_error, kNoSubs, Trigger::agent_try);
  submit("one", Status::compile_error, kNoSubs);  // The judge's look at what was just tried is no second time.
  const std::string moved = base::replace_all(kNoSubs, ":2:", ":7:");
  EXPECT_THAT(submit("two", Status::compile_error, moved), Not(HasSubstr("change your approach")));
  const std::string third = submit("three", Status::compile_error, kNoSubs);
  EXPECT_THAT(third, HasSubstr("3 times, so change your approach. Stop guessing"));
  EXPECT_THAT(third, Not(HasSubstr("[kernel-other-chips]")));
}

TEST_F(Advice, ALogThatIsNotEnoughIsRunOnceMore) {
  start("1_A", "a");
  for (const char* code : {"one", "two"}) {
    EXPECT_THAT(submit(code, Status::runtime_error, "RuntimeError: error code is 507035"),
                HasSubstr("it said:\nerrorStr: The MPU"));
  }
  submit("three", Status::runtime_error, "RuntimeError: k.cpp:1: DeQue found the queue empty [block 0 of 1]");
  ASSERT_EQ(reruns_.size(), 1U);
  EXPECT_EQ(reruns_[0].at("ASCEND_SLOG_PRINT_TO_STDOUT"), "1");
}

TEST_F(Advice, ADraftIsProvenOnAnotherOperatorAndNeverShownToItsOwn) {
  start("1_A", "a");
  submit("Subs(y, secret);", Status::compile_error, kNoSubs);
  submit("Adds(y, secret);", Status::passed, "", Trigger::agent_try);
  EXPECT_EQ(learned().size(), 0U);
  submit("Adds(y, secret);", Status::passed);
  ASSERT_EQ(learned().size(), 1U);
  const std::string id = learned()[0].id;

  for (const auto& [name, source] : {std::pair("7_a", "edited"), std::pair("2_Renamed", "a")}) {
    start(name, source);
    EXPECT_THAT(submit("Subs(z);", Status::compile_error, kNoSubs), Not(HasSubstr("secret")));
  }
  start("3_B", "b");
  EXPECT_THAT(submit("Subs(z);", Status::compile_error, kNoSubs), HasSubstr("  | + Adds(y, secret);"));
  submit("Subs(z); ", Status::no_candidate, "kernel/ fits no layout");  // An earlier failure only hides it.
  EXPECT_EQ(learned()[0].status, "unverified");
  submit("Adds(z);", Status::incorrect_numerical, "3 of 9 elements are wrong, at element 1");
  EXPECT_EQ(learned()[0].status, "verified");

  const auto usage_counts = skills::DiagnosisStore(knowledge()).usage_counts();
  EXPECT_EQ(std::pair(usage_counts.at(id).shown, usage_counts.at(id).helped), std::pair(1L, 1L));
  EXPECT_EQ(usage_counts.at("kernel-other-chips").helped, 2);
}

TEST_F(Advice, ADraftHoldsOnlyLinesThatPassed) {
  const auto code = [](const std::string& call, const std::string& store) { return call + "\na();\nb();\n" + store; };
  const char* const wrong = "3 of 9 elements are wrong, at element 1";
  start("1_A", "a");
  submit(code("Subs(y, 1);", "Store(n);"), Status::compile_error, kNoSubs);
  submit(code("Adds(y, 1);", "Store(n - 1);"), Status::incorrect_numerical, wrong, Trigger::agent_try);
  submit(code("Adds(y, -1);", "Store(n);"), Status::passed);
  std::vector<std::string> diffs;
  for (const skills::KnownFailure& draft : learned()) diffs.push_back(draft.diff);
  EXPECT_THAT(diffs, testing::UnorderedElementsAre("- Subs(y, 1);\n+ Adds(y, -1);",
                                                   "- Adds(y, 1);\n+ Adds(y, -1);\n- Store(n - 1);\n+ Store(n);"));

  // An edit that only hid the error, and was taken back, is no cure.
  start("2_B", "b");
  submit(code("Add(y);", "Store(n);"), Status::runtime_error, "k.cpp:5: DeQue found the queue empty [block 0 of 1]");
  submit(code("Add(y);", ""), Status::incorrect_numerical, wrong);
  submit(code("Add(y); EnQue(y);", "Store(n);"), Status::passed);
  for (const skills::KnownFailure& draft : learned()) EXPECT_THAT(draft.symptom, Not(HasSubstr("DeQue")));
}

TEST_F(Advice, ATryOfOneCaseIsAdvisedAndSettlesNothing) {
  start("1_A", "a");
  submit("Subs(y);", Status::compile_error, kNoSubs);
  for (int time = 0; time < 3; ++time)
    EXPECT_THAT(submit("Subs(z);", Status::compile_error, kNoSubs, Trigger::one_case),
                HasSubstr("[kernel-other-chips]"));
  submit("Adds(y);", Status::passed, "", Trigger::one_case);
  EXPECT_TRUE(skills::DiagnosisStore(knowledge()).usage_counts().empty());
}

TEST_F(Advice, StandsWhenTheHomeCannotBeWritten) {
  base::write_file(at("home"), "a file");
  start("1_A", "a");
  EXPECT_THAT(submit("x", Status::compile_error, kNoSubs), HasSubstr("[kernel-other-chips]"));
  EXPECT_THAT(submit("y", Status::passed), HasSubstr("PASSED"));
}

using Profiles = InFolder;

TEST_F(Profiles, TakeThePacksThatTheyName) {
  const fs::path standard = sandbox::Installation::locate().default_profile();
  base::write_file(at("CLAUDE.md"), "\ufeff精度\r\n");
  base::write_file(at("skills/ascendc-rtc/SKILL.md"), "mine");
  base::write_file(at("packs.txt"), "# Ours\r\n\r\n ascendc-r*  # two\r\n");
  const agents::Profile profile = agents::Profile::load(folder(), standard);
  EXPECT_EQ(profile.instructions, "精度\n");
  EXPECT_THAT(profile.skill_names(), ElementsAre("ascendc-reduction", "ascendc-rtc"));
  EXPECT_EQ(profile.files.at("skills/ascendc-rtc/SKILL.md"), "mine");
  base::write_file(at("packs.txt"), "nonesuch");
  EXPECT_THAT(error_of([&] { agents::Profile::load(folder(), standard); }),
              HasSubstr("no skill pack is named 'nonesuch'"));
}

TEST_F(Profiles, WarnOfWhatClaudeCodeWouldPassOver) {
  for (const char* sound :
       {"tools: Read, Bash", "tools:\n  - Read\n  - 'Bash(git: x)'", "tools: [Read]\nhooks:\n  a: b",
        "tools:\nmodel: opus", "name: a\n---\ntools:\n  write: true"}) {
    base::write_file(at("agents/a.md"), std::string("---\n") + sound + "\n---\n");
    EXPECT_THAT(agents::profile_warnings(folder()), ElementsAre()) << sound;
  }
  for (const char* map :
       {"tools:\r\n  write: true", "tools: {write: true}", "description: a: b\ntools: # all\n\n  bash: true"}) {
    base::write_file(at("agents/a.md"), std::string("\xef\xbb\xbf---\r\n") + map + "\r\n---\r\n");
    EXPECT_THAT(agents::profile_warnings(folder()), ElementsAre(HasSubstr("a.md gives its tools as a map"))) << map;
  }
  fs::remove(at("agents/a.md"));
  for (const char* name : {"group/deep/SKILL.md", "loose.md", "sound/SKILL.md", "sound/template/SKILL.md"})
    base::write_file(at("skills") / name, "---\nname: x\n---\n");
  EXPECT_THAT(agents::profile_warnings(folder()), ElementsAre(HasSubstr("group/deep"), HasSubstr("loose.md")));
}

}  // namespace
}  // namespace opsmith::daemon
