#include <random>

#include "tests/support.hpp"
#include "trajectories/agent_dataset.hpp"

namespace opsmith::trajectories {
namespace {

using testing::Key;

class Dataset : public InFolder {
 protected:
  void record(const Caller& caller, const std::vector<std::string>& history, const std::string& answer) {
    Json messages = Json::array();
    for (const std::string& text : history) {
      messages.push_back({{"role", messages.size() % 2 == 0 ? "user" : "assistant"}, {"content", text}});
    }
    const Json reply = answer.empty() ? Json() : Json{{"content", {{{"type", "text"}, {"text", answer}}}}};
    recording_.add(1, {.caller = caller, .request = {{"system", "S"}, {"messages", messages}}, .reply = reply});
  }

  std::map<std::string, std::string> files() { return agent_dataset_files(recording_, 1, "3_Add"); }

  std::vector<std::string> contents(const std::string& file) {
    std::vector<std::string> texts;
    const Json sample = Json::parse(files().at(file));
    for (const Json& message : sample["messages"]) texts.push_back(message["content"]);
    return texts;
  }

  static Caller sub_agent(const char* id, const char* type) { return {"s", id, "", type, "subagent"}; }

  const Caller main_{.session = "s", .purpose = "main"};
  Recording recording_{at("recording.db")};
};

TEST_F(Dataset, FollowsTheFormatToTheByte) {
  const Json request = Json::parse(R"({
    "system": [{"type": "text", "text": "x-anthropic-billing-header: v"}, {"type": "text", "text": "One"},
               {"type": "text", "text": "Two", "cache_control": {}}],
    "messages": [
      {"role": "user", "content": " 生成 "},
      {"role": "system", "content": "Late"},
      {"role": "assistant", "content": [
        {"type": "thinking", "thinking": " a", "signature": "s"}, {"type": "redacted_thinking", "data": "d"},
        {"type": "text", "text": "b"}, {"type": "text", "text": "c\n"},
        {"type": "tool_use", "id": "t1", "name": "Write", "input": {"z": 1, "cache_control": "é"}}]},
      {"role": "user", "content": [
        {"type": "text", "text": " note "},
        {"type": "tool_result", "tool_use_id": "t1", "is_error": true,
         "content": [{"type": "text", "text": "x"}, {"type": "image"}, {"type": "other"}]}]}]})");
  recording_.add(1, {.caller = main_, .request = request, .reply = {{"content", Json::array()}}});
  EXPECT_EQ(files().at("3_Add_aug00.json"), R"({
  "messages": [
    {
      "role": "system",
      "content": "One\nTwo\nLate"
    },
    {
      "role": "user",
      "content": " 生成 "
    },
    {
      "role": "assistant",
      "content": "<think>\na\n</think>\n\nb\nc",
      "tool_calls": [
        {
          "id": "t1",
          "type": "function",
          "function": {
            "name": "Write",
            "arguments": "{\"cache_control\": \"é\", \"z\": 1}"
          }
        }
      ]
    },
    {
      "role": "tool",
      "tool_call_id": "t1",
      "content": "x\n[image]\n{\"type\": \"other\"}"
    },
    {
      "role": "user",
      "content": "note"
    },
    {
      "role": "assistant",
      "content": ""
    }
  ]
})");
}

TEST_F(Dataset, RetriesAndSideRequestsLeaveNoMark) {
  record(main_, {"u1"}, "");
  record(main_, {"u1"}, "a1");
  record(main_, {"u1", "a1", "u2"}, "a2");
  record({.session = "s", .purpose = "auxiliary"}, {"search"}, "found");
  EXPECT_THAT(files(), ElementsAre(Key("3_Add_aug00.json")));
  EXPECT_THAT(contents("3_Add_aug00.json"), ElementsAre("S", "u1", "a1", "u2", "a2"));
}

TEST_F(Dataset, ASampleEndsWithTheModelsLastWords) {
  record(main_, {"u1"}, "a1");
  record(sub_agent("x", "Explore"), {"never answered"}, "");
  record(main_, {"u1", "a1", "never answered"}, "");
  EXPECT_THAT(files(), ElementsAre(Key("3_Add_aug00.json")));
  EXPECT_THAT(contents("3_Add_aug00.json"), ElementsAre("S", "u1", "a1"));
}

TEST_F(Dataset, InterleavedSubAgentsGetFilesOfTheirOwn) {
  record(main_, {"u"}, "a");
  record(sub_agent("x", "../kernel dev"), {"x1"}, "x2");
  EXPECT_TRUE(files().contains("3_Add__sub_.._kernel_dev_aug00.json"));
  record(sub_agent("y", "Explore"), {"y1"}, "y2");
  record(sub_agent("x", "../kernel dev"), {"x1", "x2", "x3"}, "x4");
  EXPECT_EQ(files().size(), 3);
  EXPECT_THAT(contents("3_Add__sub1_.._kernel_dev_aug00.json"), ElementsAre("S", "x1", "x2", "x3", "x4"));
  EXPECT_THAT(contents("3_Add__sub2_Explore_aug00.json"), ElementsAre("S", "y1", "y2"));
  for (const auto& [name, content] : files()) EXPECT_TRUE(is_agent_dataset_file_of(name, "3_Add"));
  EXPECT_FALSE(is_agent_dataset_file_of("3_AddRelu_aug00.json", "3_Add"));
}

TEST_F(Dataset, CompactionKeepsBothSegments) {
  record(main_, {"u1", "a1", "u2"}, "a2");
  record({.session = "s", .purpose = "compaction"}, {"u1", "a1", "summarise"}, "summary");
  const Caller compacted{.session = "s", .purpose = "main", .after_compaction = true};
  record(compacted, {"summary", "a2", "u3"}, "");
  record(compacted, {"summary", "a2", "u3"}, "a3");
  EXPECT_THAT(contents("3_Add_aug00.json"),
              ElementsAre("S", "u1", "a1", "u2", "a2", "[--- context compaction boundary (Claude Code /compact) ---]",
                          "S", "summary", "a2", "u3", "a3"));
}

TEST_F(Dataset, TheNewestSessionKeepsTheName) {
  record({.session = "old-1", .purpose = "main"}, {"u"}, "first");
  record({.session = "new-2", .purpose = "main"}, {"u"}, "second");
  EXPECT_THAT(contents("3_Add_aug00.json"), ElementsAre("S", "u", "second"));
  EXPECT_THAT(contents("3_Add__old_aug00.json"), ElementsAre("S", "u", "first"));
}

TEST_F(Dataset, ARecordingOfTheFirstFormatIsReadAndAddedTo) {
  record(main_, {"u"}, "a");
  {
    base::Database old(at("recording.db"), {"", ""});
    old.execute(
        "CREATE TABLE first AS SELECT "
        "id, attempt, protocol, session, agent, parent_agent, agent_type, purpose, after_compaction, "
        "system, tools, parameters, history, message_count, reply, status, error, started_ms, ended_ms FROM exchange");
    old.execute("DROP TABLE exchange");
    old.execute("ALTER TABLE first RENAME TO exchange");
    old.execute("PRAGMA user_version = 1");
  }
  Recording migrated(at("recording.db"));
  EXPECT_EQ(migrated.load(1).request["messages"].size(), 1);
  EXPECT_EQ(migrated.load(1).endpoint, "");
  migrated.add(1, {.caller = main_, .request = {{"messages", Json::array()}}, .endpoint = "e"});
  EXPECT_EQ(migrated.list(1).size(), 2);
}

TEST_F(Dataset, BranchingHistoriesAllComeBackWhole) {
  std::mt19937 random(5);
  std::vector<Json> requests{{{"model", "m"}, {"tools", {{{"name", "Bash"}}}}, {"messages", Json::array()}}};
  for (int i = 0; i < 60; ++i) {
    Json request = requests[random() % requests.size()];
    request["messages"].push_back({{"role", "user"}, {"content", std::to_string(random() % 3)}});
    recording_.add(1, {.caller = main_, .request = request});
    requests.push_back(request);
  }
  const std::vector<ExchangeSummary> recorded = recording_.list(1);
  ASSERT_EQ(recorded.size(), 60);
  for (size_t i = 0; i < recorded.size(); ++i) EXPECT_EQ(recording_.load(recorded[i].id).request, requests[i + 1]);
  EXPECT_TRUE(recording_.list(2).empty());
}

}  // namespace
}  // namespace opsmith::trajectories
