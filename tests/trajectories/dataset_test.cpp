#include <random>

#include "tests/support.hpp"
#include "tests/trajectories/stored_exchanges.hpp"
#include "trajectories/datasets/agent_dataset.hpp"
#include "trajectories/samples/rules.hpp"
#include "trajectories/samples/samples_of_log.hpp"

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

  static Json calling(const std::string& id) {
    return {{"role", "assistant"},
            {"content", {{{"type", "tool_use"}, {"id", id}, {"name", "Bash"}, {"input", {{"command", id}}}}}}};
  }
  static Json result_of(const std::string& id, const std::string& text = "ok") {
    return {{"role", "user"}, {"content", {{{"type", "tool_result"}, {"tool_use_id", id}, {"content", text}}}}};
  }
  static Json user(const std::string& text) { return {{"role", "user"}, {"content", text}}; }
  static Json assistant(const std::string& text) {
    return {{"role", "assistant"}, {"content", {{{"type", "text"}, {"text", text}}}}};
  }

  void ask(const Caller& caller, const std::vector<Json>& messages, const Json& reply, int status = 200) {
    recording_.add(1, {.caller = caller,
                       .request = {{"system", "S"}, {"messages", messages}, {"tools", {{{"name", "Bash"}}}}},
                       .reply = reply,
                       .status = status});
  }

  /// Each sample as its suffix and its messages, with calls in brackets and a star on what is copied.
  std::vector<std::string> outlines() {
    std::vector<std::string> outlines;
    for (const TrainingSample& sample : samples_of(recording_.read(1))) {
      EXPECT_THAT(find_faults(sample), testing::IsEmpty()) << find_faults(sample)[0].describe();
      std::string& text = outlines.emplace_back(sample.suffix + ':');
      for (const Message& message : sample.messages) {
        text += ' ' + message.content + (message.calls.empty() ? "" : '(' + message.calls[0].id + ')') +
                (message.is_copied ? "*" : "");
      }
    }
    return outlines;
  }

  std::map<std::string, std::string> files() {
    std::map<std::string, std::string> texts;
    for (const TrainingSample& sample : samples_of(recording_.read(1)))
      texts[agent_dataset_name("3_Add", sample)] = agent_dataset_text(sample);
    return texts;
  }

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
  const Json& history = request["messages"];
  recording_.add(1, {.caller = main_, .request = {{"messages", {history[0], history[1]}}}, .reply = history[2]});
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

TEST_F(Dataset, ASegmentEndsWithItsSummaryAndTheNextHasWhatWasHeldBack) {
  ask(main_, {user("u")}, calling("a"));
  ask(main_, {user("u"), calling("a"), result_of("a")}, calling("b"));
  ask({.session = "s", .purpose = "compaction"}, {user("u"), calling("a"), result_of("a"), user("sum up")},
      assistant("sum"));
  const Caller compacted{.session = "s", .purpose = "main", .after_compaction = true};
  ask(compacted, {user("so far"), calling("b"), result_of("b")}, nullptr, 529);
  ask(main_, {user("so far"), calling("b"), result_of("b")}, assistant("done"));
  EXPECT_THAT(outlines(), ElementsAre(": S u (a) ok sum up sum", "__part2: S so far (b) ok done"));
}

TEST_F(Dataset, ASummaryThatWasAskedForApartClosesItsSegmentToo) {
  ask(main_, {user("u")}, calling("a"));
  ask(main_, {user("u"), calling("a"), result_of("a")}, calling("b"));
  record({.session = "s", .purpose = "compaction"}, {"the record"}, "notes");
  ask({.session = "s", .purpose = "main", .after_compaction = true}, {user("u notes")}, assistant("done"));
  EXPECT_THAT(outlines(), ElementsAre(": S u (a) ok the record notes", "__part2: S u notes done"));
}

TEST_F(Dataset, AReplyThatTwoSegmentsHaveIsMarkedInTheSecond) {
  record(main_, {"u1"}, "a1");
  record(main_, {"u1", "a1", "u2"}, "a2");
  record(main_, {"summary", "a2", "u3"}, "a3");
  EXPECT_THAT(outlines(), ElementsAre(": S u1 a1 u2 a2", "__part2: S summary a2* u3 a3"));
}

TEST_F(Dataset, WhatNoModelWroteIsNeverTheAssistants) {
  const std::vector<Json> start{user("example"), calling("shown"), result_of("shown"), user("task")};
  ask(main_, start, calling("a"));
  std::vector<Json> resumed = start;
  resumed.insert(resumed.end(), {calling("a"), result_of("a")});
  ask(main_, resumed, nullptr);
  resumed.insert(resumed.end(), {assistant("No response requested."), user("go on")});
  ask(main_, resumed, assistant("done"));
  EXPECT_THAT(outlines(), ElementsAre(": S example\n\n[assistant]\n\n\n[tool call]\nBash {\"command\": "
                                      "\"shown\"}\n\n[tool result]\nok\n\ntask (a) ok go on done"));
}

TEST_F(Dataset, ThePartOfABrokenReplyThatTheClientKeptIsTheModels) {
  ask(main_, {user("u")}, nullptr);
  ask(main_, {user("u"), assistant("half"), user("go on")}, assistant("rest"));
  EXPECT_THAT(outlines(), ElementsAre(": S u half go on rest"));
}

TEST_F(Dataset, WhatAClientDropsOrClearsLaterStaysAsItWas) {
  Json reasoned = calling("a");
  reasoned["content"].push_back({{"type", "thinking"}, {"thinking", "why"}});
  ask(main_, {user("u")}, reasoned);
  ask(main_, {user("u"), calling("a"), result_of("a", "long")}, calling("b"));
  ask(main_, {user("u"), calling("a"), result_of("a", "cleared"), calling("b"), result_of("b")}, calling("c"));
  ask(main_,
      {user("u"), calling("a"), result_of("a", "cleared"), calling("b"), result_of("b"), calling("own id"),
       result_of("own id")},
      assistant("done"));
  EXPECT_THAT(outlines(), ElementsAre(": S u <think>\nwhy\n</think>(a) long (b) ok (own id) ok done"));
}

TEST_F(Dataset, AReplyThatTheAgentLostIsLeftOut) {
  record(main_, {"u1"}, "a1");
  record(main_, {"u1", "a1", "u2"}, "lost");
  record(main_, {"u1", "a1", "u2, again"}, "a2");
  EXPECT_THAT(outlines(), ElementsAre(": S u1 a1 u2, again a2"));
}

TEST_F(Dataset, ConversationsWithoutHeadersComeApartHoweverTheyInterleave) {
  std::mt19937 random(11);
  std::vector<std::vector<Json>> histories;
  std::vector<std::string> expected;
  for (int i = 0; i < 5; ++i) {
    histories.push_back({user("task" + std::to_string(i))});
    expected.push_back("S task" + std::to_string(i));
  }
  for (int step = 0; step < 80; ++step) {
    const size_t i = random() % histories.size();
    if (random() % 4 == 0) ask(main_, histories[i], nullptr, 529);
    if (random() % 4 == 0) ask(main_, histories[i], calling("dropped" + std::to_string(step)));
    if (random() % 4 == 0) record(main_, {"a title for " + std::to_string(step)}, "title");
    // The same words, and the same id, in every conversation.
    const bool calls = random() % 2 == 0;
    const Json reply = calls ? calling("call_0") : assistant("same");
    ask(main_, histories[i], reply);
    histories[i].insert(histories[i].end(),
                        {reply, calls ? result_of("call_0", std::to_string(step)) : user(std::to_string(step))});
    expected[i] += (calls ? " (call_0) " : " same ") + std::to_string(step);
  }
  for (size_t i = 0; i < histories.size(); ++i) {
    ask(main_, histories[i], assistant("end"));
    expected[i] += " end";
  }
  std::vector<std::string> found = outlines();
  for (std::string& outline : found) outline.erase(0, outline.find(' ') + 1);
  EXPECT_THAT(found, testing::UnorderedElementsAreArray(expected));
}

TEST_F(Dataset, AMessageIsStoredOnceAsReplyAsHistoryAndWithItsCacheMark) {
  const Json marked{{"role", "user"}, {"content", {{{"type", "text"}, {"text", "u"}, {"cache_control", 1}}}}};
  Json reply = assistant("a");
  reply["usage"] = {{"input_tokens", 7}, {"output_tokens", 2}};
  ask(main_, {marked}, reply);
  ask(main_, {user("u"), assistant("a"), user("v")}, assistant("b"));
  const ExchangeLog log = recording_.read(1);
  EXPECT_EQ(log.histories.size(), 3);
  EXPECT_EQ(log.values.size(), 6);  // With the system prompt and the tools.
  EXPECT_EQ(stored_exchanges(at("recording.db")).at(0).reply, reply);
  EXPECT_EQ(samples_of(log).at(0).usage.total(), 9);
}

TEST_F(Dataset, TheNewestSessionKeepsTheName) {
  record({.session = "old-1", .purpose = "main"}, {"u"}, "first");
  record({.session = "new-2", .purpose = "main"}, {"u"}, "second");
  EXPECT_THAT(contents("3_Add_aug00.json"), ElementsAre("S", "u", "second"));
  EXPECT_THAT(contents("3_Add__old_aug00.json"), ElementsAre("S", "u", "first"));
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
  const std::vector<Exchange> recorded = stored_exchanges(at("recording.db"));
  ASSERT_EQ(recorded.size(), 60);
  for (size_t i = 0; i < recorded.size(); ++i) EXPECT_EQ(recorded[i].request, requests[i + 1]);
  EXPECT_TRUE(recording_.read(2).entries.empty());
}

}  // namespace
}  // namespace opsmith::trajectories
