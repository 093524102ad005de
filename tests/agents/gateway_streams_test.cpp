#include "tests/agents/gateway_fixture.hpp"

namespace opsmith::agents::gateway_test {
namespace {

class RelayingEither : public Relaying, public testing::WithParamInterface<Protocol> {
 protected:
  bool is_chat() const { return GetParam() == Protocol::openai; }
  std::string start() const { return is_chat() ? kWord : kStart; }
  std::string stop() const { return is_chat() ? "data: [DONE]\n\n" : kStop; }
};
INSTANTIATE_TEST_SUITE_P(Protocols, RelayingEither, testing::Values(Protocol::anthropic, Protocol::openai));

TEST_P(RelayingEither, StreamsBytesBeforeTheProviderHasFinished) {
  std::promise<void> seen;
  serve(
      [&](HttpCall& call, const Json&) {
        call.begin_stream(kEvents);
        call.stream(start());
        ASSERT_EQ(seen.get_future().wait_for(30s), std::future_status::ready);
        call.stream(stop());
        call.end_stream();
      },
      GetParam());
  std::once_flag once;
  EXPECT_THAT(post(kStreamed, "/v1/messages", "", [&] { std::call_once(once, [&] { seen.set_value(); }); }).body,
              HasSubstr("message_stop"));
  EXPECT_NE(recording_.read(7).entries.at(0).reply, 0);
  EXPECT_EQ(latest().protocol, GetParam());
}

TEST_P(RelayingEither, ACutStreamIsCutForTheAgentTooAndIsPaidFor) {
  serve(
      [&](HttpCall& call, const Json&) {
        call.begin_stream(kEvents);
        call.stream(start());
      },
      GetParam());
  EXPECT_THAT(error_of([&] { post(kStreamed); }), HasSubstr("transfer closed"));
  const RequestFailure request_failure = registration().close().request_failure;
  EXPECT_EQ(request_failure.kind, RequestFailure::Kind::transient);
  EXPECT_THAT(request_failure.reason, HasSubstr("lost http://127.0.0.1"));
  EXPECT_EQ(campaign_.spend().turns, 0);
  EXPECT_EQ(campaign_.spend().usage.input, is_chat() ? trajectories::estimate_tokens(std::strlen(kStreamed)) : 70);
}

TEST_P(RelayingEither, AnErrorBeforeTheReplyBeginsIsRetriedUnseen) {
  serve(
      [&](HttpCall& call, const Json&) {
        if (calls_ == 1)
          return stream(call, {"data: {\"error\": {\"message\": \"busy\", \"code\": 503}}\n\n", "data: [DONE]\n\n"});
        stream(call, {start(), stop()});
      },
      GetParam());
  EXPECT_THAT(post(kStreamed).body, testing::AllOf(HasSubstr("message_stop"), Not(HasSubstr("busy"))));
  EXPECT_THAT(health_changes_, ElementsAre(HasSubstr("e1: outage (error in the stream: busy)"), "e1 answers again"));
  EXPECT_GE(traffic_->activity.lost_time(), 250ms);
}

TEST_P(RelayingEither, ARepeatedlyEmptyReplyIsAskedForAgainAndThenRefused) {
  serve(
      [&](HttpCall& call, const Json&) {
        const char* empty = is_chat() ? R"({"choices": [{"message": {"reasoning": "hm", "content": " "}}]})"
                                      : R"({"content": [{"type": "text", "text": "<think>hm</think>"}]})";
        call.respond(200, kJson, calls_ != 3 ? empty : is_chat() ? kCompletion : kMessage);
      },
      GetParam());
  EXPECT_EQ(Json::parse(post().body)["content"][0]["text"], "ok");
  EXPECT_THAT(post().body, HasSubstr("reply is empty, or has only reasoning"));
  EXPECT_EQ(calls_, 7);
  EXPECT_EQ(campaign_.spend().turns, 1);
  EXPECT_EQ(registration().close().request_failure.kind, RequestFailure::Kind::refusal);
}

TEST_F(Relaying, AChatClientGetsAnErrorForADamagedStreamAndThenACallThatWasLeftInTheText) {
  std::promise<void> seen;
  serve(
      [&](HttpCall& call, const Json&) {
        call.begin_stream(kEvents);
        call.stream(kWord);
        if (calls_ == 1) seen.get_future().wait_for(30s);
        call.stream(calls_ == 1 ? "data: {\"choi\n\n"
                                : R"(data: {"choices": [{"delta": {"content": "<tool_call>F</tool_call>"}}]})"
                                  "\n\n");
        call.stream("data: [DONE]\n\n");
        call.end_stream();
      },
      Protocol::openai);
  const char* request = R"({"model": "m", "stream": true, "messages": [], "tools": [{"function": {"name": "F"}}]})";
  std::once_flag once;
  EXPECT_THAT(post(request, "/v1/chat/completions", "", [&] { std::call_once(once, [&] { seen.set_value(); }); }).body,
              testing::AllOf(HasSubstr("event: error"), Not(HasSubstr("[DONE]"))));
  EXPECT_THAT(post(request, "/v1/chat/completions").body,
              testing::AllOf(HasSubstr(R"("content":"word")"), HasSubstr(R"("name":"F")")));
}

class RelayingABrokenChat : public Relaying {
 protected:
  /// What a client of that route gets, if the endpoint sends `event` and `[DONE]` once the client has seen a word.
  std::string body_after(const std::string& event, const char* route) {
    serve(
        [this, event](HttpCall& call, const Json&) {
          call.begin_stream(kEvents);
          call.stream(kWord);
          seen_.get_future().wait_for(30s);
          call.stream("data: " + event + "\n\ndata: [DONE]\n\n");
          call.end_stream();
        },
        Protocol::openai);
    std::once_flag once;
    return post(kStreamed, route, "", [&] { std::call_once(once, [&] { seen_.set_value(); }); }).body;
  }

 private:
  std::promise<void> seen_;
};

TEST_F(RelayingABrokenChat, AChatClientIsToldOfAnAbort) {
  EXPECT_THAT(body_after(R"({"choices": [{"finish_reason": "abort"}]})", "/v1/chat/completions"),
              testing::AllOf(HasSubstr("event: error"), Not(HasSubstr("[DONE]"))));
}

TEST_F(RelayingABrokenChat, AnErrorInsideTheStreamIsNoReplyThoughDoneFollows) {
  EXPECT_THAT(body_after(R"({"object": "error", "message": "engine died"})", "/v1/messages"),
              testing::AllOf(HasSubstr("event: error"), HasSubstr("engine died"), Not(HasSubstr("message_stop"))));
  EXPECT_EQ(registration().close().request_failure.kind, RequestFailure::Kind::transient);
}

TEST_F(Relaying, KeepAlivesAreNoProgress) {
  serve(
      [](HttpCall& call, const Json&) {
        for (call.begin_stream(kEvents);; std::this_thread::sleep_for(50ms)) call.stream(": keep-alive\n\n");
      },
      Protocol::openai)
      .longest_silence = 1s;
  serve([](HttpCall& call, const Json&) { call.respond(200, kJson, kCompletion); }, Protocol::openai);
  EXPECT_THAT(post(kStreamed).body, HasSubstr("message_stop"));
  EXPECT_THAT(health_changes_, ElementsAre(HasSubstr("no progress for 1 s")));
  EXPECT_GE(traffic_->activity.lost_time(), 1s);
}

}  // namespace
}  // namespace opsmith::agents::gateway_test
