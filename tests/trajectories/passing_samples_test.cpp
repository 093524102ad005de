#include "trajectories/samples/passing_samples.hpp"

#include "base/text.hpp"
#include "tests/support.hpp"
#include "trajectories/samples/rules.hpp"
#include "trajectories/wire/chat_messages.hpp"

namespace opsmith::trajectories {
namespace {

using testing::IsEmpty;

/// The sources that passed are called "good".
class PassingSamples : public InFolder {
 protected:
  struct Talk {
    Caller caller{.session = "s", .purpose = "main"};
    Json messages = Json::array({{{"role", "user"}, {"content", "task"}}});
  };

  /// One request, made while the workspace holds `sources`. A null `content` is a reply that never came.
  void ask(Talk& talk, const std::string& sources, const Json& content) {
    const Json reply = content.is_null() ? Json() : Json{{"role", "assistant"}, {"content", content}};
    now_ms_ += 10;
    recording_.add(1, {.caller = talk.caller,
                       .request = {{"system", "S"}, {"messages", talk.messages}, {"tools", {{{"name", "Bash"}}}}},
                       .reply = reply,
                       .started_ms = now_ms_,
                       .ended_ms = now_ms_ + 1,
                       .sources = sources});
    if (!content.is_null()) talk.messages.push_back(reply);
  }

  void call(Talk& talk, const std::string& sources, const std::string& command, const std::string& result = "ok") {
    const std::string id = std::to_string(now_ms_);
    ask(talk, sources, {{{"type", "tool_use"}, {"id", id}, {"name", "Bash"}, {"input", {{"command", command}}}}});
    talk.messages.push_back(
        {{"role", "user"}, {"content", {{{"type", "tool_result"}, {"tool_use_id", id}, {"content", result}}}}});
  }

  void say(Talk& talk, const std::string& sources, const std::string& text) {
    ask(talk, sources, {{{"type", "text"}, {"text", text}}});
    talk.messages.push_back({{"role", "user"}, {"content", "again"}});
  }

  /// The summary takes the place of the latest reply, which the next part repeats if `keeps_the_call`.
  void compact(const std::string& sources, const std::string& notes, bool keeps_the_call = false) {
    Talk summary{{.session = "s", .purpose = "compaction"}, {{{"role", "user"}, {"content", "sum up"}}}};
    say(summary, sources, notes);
    Json& messages = main_.messages;
    messages.erase(messages.begin() + 1, messages.end() - (keeps_the_call ? 2 : 0));
    messages[0]["content"] = notes;
  }

  /// The latest call was a try that passed, and the agent goes on to change the sources.
  void note_try() {
    round_.was_changed = true;
    round_.tried_ms = now_ms_ + 5;
  }

  /// Each sample as its suffix and what the assistant said or ran, with a stand-in ending as "END".
  std::vector<std::string> outlines() {
    found_ = passing_samples(recording_.read(1), round_);
    std::vector<std::string> outlines;
    outlines.reserve(found_.samples.size());
    for (const TrainingSample& sample : found_.samples) {
      EXPECT_THAT(find_faults(sample), IsEmpty());
      EXPECT_EQ(sample.has_stand_in_ending, sample.messages.back().content == kStandInEnding);
      std::vector<std::string> steps;
      for (const Message& message : sample.messages) {
        if (message.role != Role::assistant) continue;
        steps.push_back(message.calls.empty() ? base::replace_all(message.content, kStandInEnding, "END")
                                              : base::text_member(Json::parse(message.calls[0].arguments), "command"));
      }
      outlines.push_back(sample.suffix + ": " + base::join(steps, ", "));
    }
    return outlines;
  }

  static Talk sub_agent(const char* id) {
    return {{"s", id, "", id, "subagent"}, {{{"role", "user"}, {"content", id}}}};
  }

  Talk main_;
  PassingRound round_{.sources = "good", .no_sources = "none"};
  AttemptSamples found_;
  int64_t now_ms_ = 0;
  Recording recording_{at("recording.db")};
};

TEST_F(PassingSamples, TrialAndErrorStaysWhenTheAgentLeavesWhatPassed) {
  call(main_, "none", "write bad");
  say(main_, "bad", "Done.");
  call(main_, "bad", "write good");
  say(main_, "good", "Done now.");
  EXPECT_THAT(outlines(), ElementsAre(": write bad, Done., write good, Done now."));
}

TEST_F(PassingSamples, WhatFollowsThePassingTryIsCutAway) {
  call(main_, "none", "write good");
  call(main_, "good", "try");
  note_try();
  call(main_, "good", "draft another");
  call(main_, "good", "break");
  say(main_, "bad", "Giving up.");
  EXPECT_THAT(outlines(), ElementsAre(": write good, try, END"));
}

TEST_F(PassingSamples, ACallThatTriesAndThenBreaksIsCutAwayOrLeavesNoSample) {
  call(main_, "none", "write good; try; break");
  note_try();
  say(main_, "bad", "Giving up.");
  EXPECT_THAT(outlines(), IsEmpty());
  EXPECT_EQ(found_.with_another_kernel, 1);

  call(main_, "bad", "write good");
  call(main_, "good", "try; break");
  note_try();
  say(main_, "bad", "Giving up again.");
  EXPECT_THAT(outlines(), ElementsAre(": write good; try; break, Giving up., write good, END"));
}

TEST_F(PassingSamples, ATimeOutInACallOrARequestEndsAtTheLastResult) {
  call(main_, "none", "write good; sleep");
  EXPECT_THAT(outlines(), IsEmpty());
  EXPECT_EQ(found_.unfinished, 1);
  EXPECT_EQ(passing_samples(recording_.read(1), round_, true).samples.size(), 1);

  ask(main_, "good", nullptr);
  EXPECT_THAT(outlines(), ElementsAre(": write good; sleep, END"));
  call(main_, "good", "hang");
  EXPECT_THAT(outlines(), ElementsAre(": write good; sleep, END"));
}

TEST_F(PassingSamples, AnAgentWithoutToolsEndsInItsOwnWords) {
  say(main_, "none", "good kernel");
  note_try();
  say(main_, "good", "bad kernel");
  EXPECT_THAT(outlines(), ElementsAre(": good kernel"));
}

TEST_F(PassingSamples, ConversationsThatEndInAnotherKernelOrInACallAreLeftOut) {
  Talk stub{{.session = "cut", .purpose = "main"}};
  call(stub, "none", "ls");
  Talk earlier{{.session = "old", .purpose = "main"}};
  say(earlier, "none", "bad kernel");
  Talk repeating{{.session = "older", .purpose = "main"}};
  say(repeating, "bad", "the same bad kernel");
  call(main_, "bad", "delegate");
  Talk reader = sub_agent("reader");
  say(reader, "bad", "I read it.");
  Talk bungler = sub_agent("bungler");
  call(bungler, "bad", "write worse");
  say(bungler, "worse", "I failed.");
  Talk writer = sub_agent("writer");
  call(writer, "worse", "write good; try");
  note_try();
  say(writer, "good", "It passes.");
  call(main_, "good", "break");
  EXPECT_THAT(outlines(), ElementsAre(": delegate, END", "__sub1_reader: I read it.",
                                      "__sub2_writer: write good; try, It passes."));
  EXPECT_EQ(std::pair(found_.with_another_kernel, found_.unfinished), std::pair(size_t{3}, size_t{1}));
}

TEST_F(PassingSamples, AKernelThatWasWrittenInALostCallIsNotCreditedToAnother) {
  call(main_, "none", "write bad");
  Talk lost = main_;
  call(lost, "bad", "write good");
  Talk resumed = main_;
  say(resumed, "good", "Done.");
  EXPECT_THAT(outlines(), IsEmpty());

  resumed = main_;
  call(resumed, "good", "ls");
  say(resumed, "good", "Done.");
  EXPECT_THAT(outlines(), IsEmpty());
  EXPECT_EQ(found_.with_another_kernel, 1);

  call(resumed, "good", "write good");
  say(resumed, "good", "Done.");
  EXPECT_THAT(outlines(), ElementsAre(": write bad, ls, Done., write good, Done."));
}

TEST_F(PassingSamples, AnInterruptedCallIsShownButEndsNoSample) {
  call(main_, "none", "write good; sleep", kInterruptedCall);
  Talk stalled = main_;
  call(stalled, "good", "hang");
  EXPECT_THAT(outlines(), IsEmpty());

  say(main_, "good", "Done.");
  EXPECT_THAT(outlines(), ElementsAre(": write good; sleep, Done."));
}

TEST_F(PassingSamples, EachPartOfACompactedConversationEndsInWhatPassedOrInNoKernel) {
  call(main_, "none", "read");
  call(main_, "none", "write bad");
  compact("bad", "first notes", true);
  call(main_, "bad", "ls");
  call(main_, "bad", "write good");
  compact("good", "second notes", true);
  call(main_, "good", "try");
  call(main_, "good", "ls -l");
  compact("good", "third notes");
  say(main_, "good", "Done.");
  EXPECT_THAT(outlines(),
              ElementsAre(": read, first notes", "__part2: write good, try, third notes", "__part3: Done."));
  EXPECT_EQ(found_.with_another_kernel, 1);
}

TEST_F(PassingSamples, WithoutDigestsOnlyTheLastPartStays) {
  call(main_, "", "write bad");
  call(main_, "", "ls");
  compact("", "notes");
  call(main_, "", "write good");
  say(main_, "", "Done.");
  EXPECT_THAT(outlines(), ElementsAre(": write good, Done."));
  EXPECT_EQ(found_.with_another_kernel, 1);
}

TEST_F(PassingSamples, WithoutDigestsOnlyATryThatCameLastInItsCallShowsWhereToCut) {
  const std::string passed = "PASSED (backend: emulator)\nCases: 6 passed";
  round_.was_changed = true;
  call(main_, "", "write good; opsmith try; break", passed);
  say(main_, "", "Giving up.");
  EXPECT_THAT(outlines(), IsEmpty());

  call(main_, "", "write good && opsmith try 2>&1", passed);
  call(main_, "", "break; opsmith try", "Exit code 2\nCOMPILE_ERROR (backend: emulator)");
  say(main_, "", "Giving up again.");
  EXPECT_THAT(outlines(), ElementsAre(testing::EndsWith("write good && opsmith try 2>&1, END")));
  round_.follows_a_pass = true;
  EXPECT_THAT(outlines(), IsEmpty()) << "either of two passing tries may have been the faster";

  round_.follows_a_pass = false;
  call(main_, "", "write other; opsmith try >/dev/null", "");
  say(main_, "", "Giving up for good.");
  EXPECT_THAT(outlines(), IsEmpty());
}

}  // namespace
}  // namespace opsmith::trajectories
