#include "tests/agents/gateway_fixture.hpp"

namespace opsmith::agents::gateway_test {
namespace {

TEST(Repeating, IsTheSameFewCallsWithTheSameResults) {
  const auto steps_until_stuck = [](int calls_in_cycle, int different_results) {
    RepetitionDetector repetition;
    for (int step = 1; step <= 100; ++step) {
      const Json call{{"type", "tool_use"}, {"id", step}, {"name", "F"}, {"input", {{"n", step % calls_in_cycle}}}};
      const Json result{{"role", "tool"}, {"tool_call_id", step}, {"content", step % different_results}};
      const ModelRequest request(Json{{"messages", {{{"role", "assistant"}}, result}}}.dump(), Protocol::openai);
      repetition.note_reply({{"content", Json::array({call})}});
      if (repetition.is_stuck(request) || repetition.is_stuck(request)) return step;  // A retry is no step.
    }
    return 0;
  };
  EXPECT_EQ(steps_until_stuck(1, 1), 9);
  EXPECT_EQ(steps_until_stuck(3, 1), 27);
  EXPECT_EQ(steps_until_stuck(1, 100), 0);
  EXPECT_EQ(steps_until_stuck(100, 1), 0);
}

class Budgeting : public Relaying, public testing::WithParamInterface<Budget> {};
INSTANTIATE_TEST_SUITE_P(Units, Budgeting,
                         testing::Values(Budget{.tokens = 150}, Budget{.cost = 0.0005}, Budget{.turns = 2}));

TEST_P(Budgeting, TheRequestAfterTheLastIsRefusedUnsent) {
  serve([](HttpCall& call, const Json&) { call.respond(200, kJson, kMessage); }).price = Price{1, 10};
  budget_ = GetParam();
  EXPECT_THAT((std::vector{post().status, post().status, post().status}), ElementsAre(200, 200, 402));
  EXPECT_EQ(calls_, 2);
  EXPECT_DOUBLE_EQ(campaign_.spend().cost, 2 * (70 + 300) / 1e6);
  EXPECT_EQ(registration().close().request_failure.kind, RequestFailure::Kind::attempt_budget);
}

TEST_F(Relaying, RequestsAtOnceCannotOverrunABudgetOfTurns) {
  serve([](HttpCall& call, const Json&) {
    std::this_thread::sleep_for(50ms);
    call.respond(200, kJson, kMessage);
  });
  budget_.turns = 3;
  registration();
  std::vector<std::jthread> agents(8);
  for (std::jthread& agent : agents) agent = std::jthread([&] { post(); });
  agents.clear();
  EXPECT_EQ(calls_, 3);
}

}  // namespace
}  // namespace opsmith::agents::gateway_test
