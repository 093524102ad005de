#include "tests/agents/gateway_fixture.hpp"

namespace opsmith::agents::gateway_test {
namespace {

TEST_F(Relaying, AWeeklyQuotaIsNotRetriedAndTheConversationStaysWhereItMoved) {
  serve([](HttpCall& call, const Json&) {
    call.respond(429, {{"retry-after-ms", "504641000"}},
                 R"({"error": {"code": "1310", "message": "您已达到每周上限"}})");
  });
  serve([](HttpCall& call, const Json&) { call.respond(200, kJson, kCompletion); }, Protocol::openai);
  serve([](HttpCall&, const Json&) { ADD_FAILURE() << "the conversation left its cache"; });
  for (int turn = 0; turn < 5; ++turn) EXPECT_EQ(Json::parse(post().body)["content"][0]["text"], "ok");
  EXPECT_EQ(calls_, 6);
  EXPECT_THAT(health_changes_,
              ElementsAre(testing::AllOf(HasSubstr("e1: quota exhausted"), HasSubstr("next try in 140:10:41"))));
  EXPECT_EQ(gateway_->pool().status().pause, "");
}

TEST_F(Relaying, ManyRequestsFindAServersLimitAndAllAreAnswered) {
  std::atomic<int> at_once = 0;
  serve([&](HttpCall& call, const Json&) {
    const bool is_too_many = ++at_once > 2;
    if (!is_too_many) std::this_thread::sleep_for(20ms);
    --at_once;
    is_too_many ? fail(call, 429, "too many", {{"retry-after-ms", "5"}}) : call.respond(200, kJson, kMessage);
  }).concurrency = 8;
  registration();
  std::vector<std::jthread> agents(16);
  for (std::jthread& agent : agents) agent = std::jthread([&] { EXPECT_EQ(post().status, 200); });
  agents.clear();
  EXPECT_EQ(campaign_.spend().turns, 16);
  EXPECT_LT(calls_, 16 + 20);
}

TEST_F(Relaying, GivesUpOnEndpointsThatHaveNeverAnswered) {
  serve([](HttpCall& call, const Json&) { fail(call, 401, "invalid key"); });
  serve([](HttpCall& call, const Json&) { call.respond(200, {{"content-type", "text/html"}}, "<html>"); });
  serve({});
  servers_.pop_back();
  const Response response = post();
  EXPECT_EQ(response.status, 402);
  EXPECT_THAT(response.body,
              testing::AllOf(HasSubstr("e1: key refused"), HasSubstr("e2: unreachable"), HasSubstr("cannot reach")));
  EXPECT_EQ(registration().close().request_failure.kind, RequestFailure::Kind::no_endpoint);
}

TEST_F(Relaying, PausesOnAKeyThatHasWorkedUntilTheLongestPause) {
  serve([&](HttpCall& call, const Json&) {
    calls_ == 1 ? call.respond(200, kJson, kMessage) : fail(call, 401, "revoked");
  });
  provider_.longest_pause = 1s;
  post();
  EXPECT_THAT(post().body, HasSubstr("no endpoint has worked for 1 s: e1: key refused (HTTP 401: revoked)"));
  EXPECT_EQ(calls_, 2);
}

TEST_F(Relaying, ANewKeyInTheFileEndsAPause) {
  base::write_file(at("keys"), kKey);
  serve([&](HttpCall& call, const Json&) {
    if (header(call.headers, "x-api-key") == "second-key") return call.respond(200, kJson, kMessage);
    fail(call, 402, "Insufficient Balance");
  }).key_file = at("keys");
  registration();
  auto answer = std::async(std::launch::async, [&] { return post().status; });
  while (gateway_->pool().status().pause.empty()) std::this_thread::sleep_for(5ms);
  EXPECT_EQ(gateway_->pool().status().pause, "no endpoint works: e1: quota exhausted (HTTP 402: Insufficient Balance)");
  base::append_file(at("keys"), "\nsecond-key\n");
  EXPECT_EQ(answer.get(), 200);
  EXPECT_EQ(calls_, 2);
}

TEST_F(Relaying, ARequestThatCrashesTheServerIsNoOutage) {
  serve([](HttpCall& call, const Json& request) {
    request["messages"][0]["content"] == "hi" ? fail(call, 500, "template error", {{"retry-after-ms", "1"}})
                                              : call.respond(200, kJson, kMessage);
  });
  EXPECT_EQ(post().status, 500);
  EXPECT_EQ(registration().close().request_failure.kind, RequestFailure::Kind::refusal);
  EXPECT_EQ(gateway_->pool().status().pause, "");
}

TEST_F(Relaying, AnEndpointThatAnsweredInAnEarlierRunIsWaitedFor) {
  serve({});
  servers_.pop_back();
  provider_.longest_pause = 1s;
  registration();
  gateway_->pool().expect_answers_from({"e1"});
  EXPECT_THAT(post().body, HasSubstr("no endpoint has worked for 1 s: e1: unreachable"));
}

TEST_F(Relaying, AnEndpointThatRefusesEveryQuestionIsOut) {
  serve([&](HttpCall& call, const Json&) {
    const bool is_out = calls_ > 1 && calls_ < 7;
    is_out ? fail(call, 400, "no upstream", {{"retry-after-ms", "1"}}) : call.respond(200, kJson, kMessage);
  });
  EXPECT_THAT((std::vector{post().status, post().status}), ElementsAre(200, 200));
  EXPECT_THAT(health_changes_, ElementsAre(HasSubstr("e1: outage (HTTP 400: no upstream)"), "e1 answers again"));
}

TEST_F(Relaying, AMissingSideModelIsNeitherSwappedNorHeldAgainstTheEndpoint) {
  serve([](HttpCall& call, const Json& request) { fail(call, 404, "no " + request["model"].get<std::string>()); },
        Protocol::openai);
  EXPECT_THAT(post(R"({"model": "claude-haiku", "messages": []})").body, HasSubstr("no claude-haiku"));
  EXPECT_EQ(gateway_->pool().status().endpoints[0].fault, "");
}

}  // namespace
}  // namespace opsmith::agents::gateway_test
