#include "agents/drivers/cli_output_parser.hpp"
#include "agents/drivers/driver.hpp"
#include "agents/loop/code_blocks.hpp"
#include "agents/loop/conversation.hpp"
#include "agents/profiles/mirror.hpp"
#include "agents/watchdog.hpp"
#include "base/text.hpp"
#include "tests/support.hpp"
#include "trajectories/wire/chat_messages.hpp"

namespace opsmith::agents {
namespace {

using namespace std::chrono_literals;
using Finding = Watchdog::Finding;
using For = ActivityMonitor::Wait::For;

class Watching : public testing::Test {
 protected:
  /// Lets time pass, with the agent using that share of a core.
  Finding after(std::chrono::seconds time, double load = 0.001) {
    for (const auto end = now_ + time; now_ < end; now_ += 1s) {
      cpu_time_ += std::chrono::milliseconds(static_cast<int>(1000 * load));
      if (const Finding finding = watchdog_.check(now_); finding != Finding::none) return finding;
    }
    return Finding::none;
  }

  ActivityMonitor activity_;
  ActivityMonitor::Clock::time_point now_ = ActivityMonitor::Clock::now();
  std::chrono::milliseconds cpu_time_{0};
  Watchdog watchdog_{activity_, 900s, [this] { return cpu_time_; }};
};

TEST_F(Watching, ASilentIdleAgentIsStalledAtTheLimit) {
  EXPECT_EQ(after(899s), Finding::none);
  EXPECT_EQ(after(3s), Finding::stalled);
}

TEST_F(Watching, ABuildALeaseOrTheProviderIsNoStall) {
  EXPECT_EQ(after(3h, 0.1), Finding::none);
  for (const For what : {For::judge, For::provider}) {
    const ActivityMonitor::Wait wait(activity_, what);
    EXPECT_EQ(after(3h), Finding::none);
  }
}

TEST_F(Watching, AnAgentThatStaysAfterItsResultIsEndedSoon) {
  watchdog_.set_finished(true);
  EXPECT_EQ(after(7s), Finding::lingering);
}

TEST_F(Watching, WaitingForACardIsLostTimeAndBeingJudgedIsNot) {
  const ActivityMonitor::Wait judged(activity_, For::judge, now_);
  const ActivityMonitor::Wait queued(activity_, For::card, now_ + 10s);
  EXPECT_EQ(activity_.lost_time(now_ + 1h), 1h - 10s);
}

TEST_F(Watching, OnlyTimeThatTheProviderWastedIsLostAndOnlyOnce) {
  ActivityMonitor::Wait one(activity_, For::provider, now_);
  ActivityMonitor::Wait other(activity_, For::provider, now_ + 10s);
  EXPECT_EQ(activity_.lost_time(now_ + 20s), 20s);
  one.sent(now_ + 30s);
  other.sent(now_ + 40s);
  EXPECT_EQ(activity_.lost_time(now_ + 100s), 40s);
  EXPECT_EQ(activity_.lost_time(now_ + 200s), 200s);
  one.received(now_ + 200s);
  other.received(now_ + 200s);
  EXPECT_EQ(activity_.lost_time(now_ + 210s), 40s);
  one.failed();
  one.sent(now_ + 220s);
  EXPECT_EQ(activity_.lost_time(now_ + 230s), 220s);
}

std::string access_error_in(std::string_view output, bool has_asked = true) {
  CliOutputParser words;
  for (const char letter : output) words.read({&letter, 1});
  return words.access_error(has_asked);
}

TEST(CliOutput, ALimitOrALoginIsAnAccessErrorAndAModelsTextIsNot) {
  EXPECT_EQ(
      access_error_in(R"({"subtype": "success", "is_error": true, "type": "result", "result": "Rate limit reached"})"),
      "Rate limit reached");
  EXPECT_EQ(access_error_in(R"({"type":"result","is_error":true,"api_error_status":429})"), "HTTP 429");
  EXPECT_EQ(access_error_in("Not logged in · Please run /login\n\n", false), "Not logged in · Please run /login");
  EXPECT_EQ(access_error_in("I have written a rate limiter\n"), "");
  EXPECT_EQ(access_error_in(R"({"type":"result","is_error":false,"result":"no rate limit here"})", false), "");
  EXPECT_EQ(access_error_in(R"({"type":"result","is_error":true,"result":"Prompt is too long"})"), "");
}

using Files = std::map<std::string, std::string>;

Files files_in_answer(const std::string& text) {
  return read_answer(text).files;
}

TEST(CodeBlocks, AFileIsNamedInAnyOfTheWaysThatModelsUse) {
  for (const char* start : {"kernel/a.cpp\n```cpp\n", "### 2. **`kernel/a.cpp`**:\n\n```\n",
                            "文件 a.cpp：\r\n```c++\r\n", "```cpp title=\"kernel/a.cpp\"\n",
                            "```cpp:/home/me/w/kernel/a.cpp\n", "As in 3_Add.py, here is ./kernel/a.cpp\n```cpp\n"}) {
    EXPECT_EQ(files_in_answer(std::string(start) + "x\n```"), (Files{{"kernel/a.cpp", "x\n"}})) << start;
  }
  EXPECT_EQ(files_in_answer("  ~~~\n  // File: kernel/a.h\n    x\n  ~~~\n"),
            (Files{{"kernel/a.h", "// File: kernel/a.h\n  x\n"}}));
  EXPECT_EQ(files_in_answer("a.h\n````\n```\n````"), (Files{{"kernel/a.h", "```\n"}}));
  EXPECT_THAT(files_in_answer("```\nclass ModelNew(M):\n```\n```\nPYBIND11_MODULE\n```\n```\n__global__ <<<\n```"),
              ElementsAre(testing::Key("kernel/kernel.cpp"), testing::Key("kernel/pybind11.cpp"),
                          testing::Key("model_new_ascendc.py")));
}

TEST(CodeBlocks, AFileThatACaptionOnlyMentionsIsNotWritten) {
  for (const auto& [answer, path] : {
           std::pair("What model_new_ascendc.py imports:\n```cpp\nPYBIND11_MODULE\n```", "kernel/pybind11.cpp"),
           std::pair("The kernel for 3_Add.py:\n```\n__global__ <<<\n```", "kernel/kernel.cpp"),
           std::pair("a.h, for 3_Add.py:\n```c++\nx\n```", "kernel/a.h"),
           std::pair("a.cpp, on kernel_operator.h:\n```\n#include \"kernel_operator.h\"\n```", "kernel/a.cpp"),
           std::pair("a.h:\n```\n#include <data.h>\n```", "kernel/a.h"),
       }) {
    EXPECT_THAT(files_in_answer(answer), ElementsAre(testing::Key(path))) << answer;
  }
}

TEST(CodeBlocks, DraftsCutFilesAndStrayPathsAreLeftOut) {
  for (const char* answer : {"<think>a.cpp\n```\nx\n```\n</think>No.", "a.cpp\n```\nx\n```\n</think>",
                             "<think>a.cpp\n```\nx\n```", "a.cpp\n```\nx\n", "kernel/../../a.cpp\n```\nx\n```",
                             "/usr/a.h\n```\nx\n```", "3_Add.py\n```\nx\n```", "Build a.cpp:\n```bash\nx\n```"}) {
    EXPECT_EQ(files_in_answer(answer), Files()) << answer;
  }
}

TEST(CodeBlocks, TritonKernelsInABlockOfTheirOwnJoinTheModel) {
  const std::string kernel = "import triton\n@triton.jit\ndef f(): pass\n";
  const std::string model = "class ModelNew(M): pass\n";
  EXPECT_EQ(files_in_answer("```python\n" + kernel + "```\nThe host:\n```python\n" + model + "```"),
            (Files{{"model_generated.py", kernel + '\n' + model}}));
}

TEST(CodeBlocks, AnExcerptNeverReplacesItsFile) {
  const auto block = [](const std::string& name, const std::string& code) { return name + "\n```\n" + code + "```\n"; };
  const std::string opening = "#include \"kernel_operator.h\"\n";
  const std::string body =
      "__global__ void f() {\n" + base::replace_all(std::string(30, '#'), "#", "  int a = 1;\n") + "}\n";
  const Files whole{{"kernel/a.cpp", opening + body}};
  for (const std::string& part : {std::string("int a = 1;\n"), std::string("int a = 2;\n"), opening, body,
                                  opening + "// ... the rest is unchanged\n" + body.substr(60)}) {
    EXPECT_EQ(files_in_answer(block("a.cpp", opening + body) + block("In a.cpp:", part)), whole) << part;
    EXPECT_EQ(read_answer(block("a.cpp", part), whole).files, Files()) << part;
  }
  EXPECT_EQ(read_answer(block("It starts at:", "__global__ void f() {\n"), whole).files, Files());
  EXPECT_THAT(read_answer(block("a.cpp", "int a = 2;\n"), whole).given_in_part, ElementsAre("kernel/a.cpp"));
  for (const std::string& shorter : {opening + "__global__ void f() {\n  g();\n}\n", std::string("// Not needed.\n")})
    EXPECT_EQ(read_answer(block("a.cpp", shorter), whole).files, (Files{{"kernel/a.cpp", shorter}}));
}

using Mirrors = InFolder;

TEST_F(Mirrors, LackWhatIsClosedToOthersUnlessAllIs) {
  for (const auto& [name, mode] :
       {std::pair{".claude/CLAUDE.md", 0644}, {".claude/own", 0600}, {"open", 0644}, {"key", 0600}}) {
    base::write_file(at("project") / name, "");
    fs::permissions(at("project") / name, fs::perms(mode));
  }
  const HostedProject project{at("project")};
  project.mirror_into(at("a"), {});
  fs::permissions(at("project/.claude/CLAUDE.md"), fs::perms(0600));
  project.mirror_into(at("b"), {});
  for (const char* name : {"a/.claude/own", "a/open", "b/key"}) EXPECT_TRUE(fs::exists(at(name))) << name;
  EXPECT_FALSE(fs::exists(at("a/key")));
}

using Conversations = InFolder;

TEST_F(Conversations, TheRoundsFeedbackOutlastsALostConnectionAndACompaction) {
  for (const char* prompt : {"task", "feedback", kGoOn}) {
    Conversation conversation(at("conversation.json"));
    conversation.add_prompt(prompt);
    conversation.save();
  }
  Conversation conversation(at("conversation.json"));
  conversation.restart_from("notes");
  std::vector<std::string> texts;
  for (const Json& block : conversation.messages().at(0).at("content")) texts.push_back(block.at("text"));
  EXPECT_THAT(texts, ElementsAre("task", "notes", "feedback"));
}

TEST_F(Conversations, CallsThatWereCutOffStayAndAreAnsweredOnce) {
  Conversation cut_off(at("conversation.json"));
  cut_off.add_prompt("task");
  cut_off.add("assistant", {{{"type", "tool_use"}, {"id", "a"}}, {{"type", "tool_use"}, {"id", "b"}}});
  cut_off.add("user", {{{"type", "tool_result"}, {"tool_use_id", "a"}, {"content", "ok"}}});
  cut_off.save();
  Conversation(at("conversation.json")).save();
  const Conversation resumed(at("conversation.json"));
  std::vector<std::string> results;
  for (const Json& block : resumed.messages().at(2).at("content"))
    results.push_back(base::text_member(block, "tool_use_id") + ": " + base::text_member(block, "content"));
  EXPECT_THAT(results, ElementsAre("a: ok", std::string("b: ") + trajectories::kInterruptedCall));
}

}  // namespace
}  // namespace opsmith::agents
