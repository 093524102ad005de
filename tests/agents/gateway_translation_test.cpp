#include "tests/agents/gateway_fixture.hpp"

namespace opsmith::agents::gateway_test {
namespace {

TEST(ModelRequests, KeepTheOrderOfTheirKeysWhenOnlyTheModelChanges) {
  const ModelRequest request(R"({"tools":[{"z":1,"a":2}],"model":"m","messages":[]})", Protocol::anthropic);
  Dialect dialect;
  EXPECT_EQ(request.for_endpoint({}, dialect).changed_body, std::nullopt);
  EXPECT_EQ(request.for_endpoint({.model = "n"}, dialect).changed_body,
            R"({"tools":[{"z":1,"a":2}],"model":"n","messages":[]})");
}

TEST(ModelRequests, TellAChatEndpointsReplyWhichCallIdsAreTaken) {
  const ModelRequest request(R"({"messages": [{"role": "assistant", "content": [{"type": "tool_use", "id": "0"}]}]})",
                             Protocol::anthropic);
  Dialect dialect;
  EXPECT_THAT(request.for_endpoint({.protocol = Protocol::openai}, dialect).asked.call_ids, ElementsAre("0"));
}

TEST_F(Relaying, AnEndpointsModelReplacesOnlyTheRequestsOwnMember) {
  const Json asked{{"a", {{"model", "inner"}}}, {"b", "\\\"model\": \"x\\"}, {"messages", {"}"}}, {"model", "m"}};
  serve([&](HttpCall& call, Json request) {
    EXPECT_EQ(std::exchange(request["model"], "m"), "say \"served\"");
    EXPECT_EQ(request, asked);
    call.respond(200, kJson, kMessage);
  }).model = "say \"served\"";
  for (const int indent : {-1, 2}) EXPECT_EQ(post(asked.dump(indent)).status, 200);
  EXPECT_EQ(latest().model, "say \"served\"");
}

TEST_F(Relaying, AHistoryIsMadeFitForAStrictServer) {
  serve(
      [](HttpCall& call, const Json& request) {
        const Json& reply = request["messages"][0];
        if (reply.contains("reasoning")) return fail(call, 400, "Extra inputs are not permitted: 'reasoning'");
        EXPECT_EQ(reply["content"], kNoContent);
        EXPECT_EQ(request["messages"][1]["content"], "clipped \ufffd");
        call.respond(200, kJson, kCompletion);
      },
      Protocol::openai);
  EXPECT_EQ(post(R"({"model": "m", "messages": [
      {"role": "assistant", "content": [{"type": "thinking", "thinking": "a", "signature": "opsmith-field:reasoning"}]},
      {"role": "user", "content": "clipped \ud83d"}]})")
                .status,
            200);
}

TEST_F(Relaying, AFullContextIsNoFailureAndAlwaysHasTheSameMessage) {
  serve([](HttpCall& call, const Json&) { fail(call, 500, "the request exceeds the available context size"); },
        Protocol::openai);
  const Response response = post();
  EXPECT_EQ(response.status, 400);
  EXPECT_THAT(response.body, HasSubstr("prompt is too long"));
  EXPECT_EQ(registration().close().request_failure.kind, RequestFailure::Kind::none);
}

TEST_F(Relaying, LearnsAServersDialectFromItsRefusals) {
  serve(
      [](HttpCall& call, const Json& request) {
        if (request.contains("stream_options")) return fail(call, 422, "extra field: stream_options");
        if (request.contains("max_tokens"))
          return fail(call, 400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.");
        if (request["max_completion_tokens"] > 8192) {
          return fail(call, 400, "maximum context length is 9000 tokens. However, you requested 32000 output tokens");
        }
        if (!request["messages"][0].contains("reasoning_content")) {
          return fail(call, 400,
                      "thinking is enabled but reasoning_content is missing in assistant tool call message at index 0");
        }
        EXPECT_EQ(request["thinking"], (Json{{"type", "enabled"}, {"clear_thinking", false}, {"keep", "all"}}));
        call.respond(200, kJson, kCompletion);
      },
      Protocol::openai)
      .extra_body = R"({"thinking": {"keep": "all"}})";
  const char* request = R"({"model": "GLM-5", "stream": true, "max_tokens": 32000, "messages": [
      {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "Bash", "input": {}}]}]})";
  EXPECT_EQ(post(request).status, 200);
  EXPECT_EQ(calls_, 6);
  EXPECT_EQ(post(request).status, 200);
  EXPECT_EQ(calls_, 7);
}

TEST_F(Relaying, ThinkingThatAnEndpointCannotVerifyIsLeftOut) {
  serve([](HttpCall& call, const Json& request) {
    EXPECT_THAT(request.dump(), Not(HasSubstr("foreign")));
    if (base::contains(request.dump(), "stale"))
      return fail(call, 400, "The block is bound to a different conversation");
    call.respond(200, kJson, kMessage);
  });
  for (const char* block : {R"("foreign", "signature": "opsmith-field:reasoning")", R"("stale", "signature": "s")"}) {
    EXPECT_EQ(
        post(std::string(
                 R"({"model": "m", "messages": [{"role": "assistant", "content": [{"type": "thinking", "thinking": )") +
             block + "}]}]}")
            .status,
        200);
  }
  EXPECT_EQ(calls_, 3);
}

TEST_F(Relaying, AChatClientIsMeteredWithoutSeeingAChunkThatItDidNotAskFor) {
  serve(
      [](HttpCall& call, const Json& request) {
        EXPECT_EQ(call.target, "/prefix/chat/completions");
        EXPECT_EQ(header(call.headers, "authorization"), std::string("Bearer ") + kKey);
        EXPECT_EQ(request["stream_options"]["include_usage"], true);
        stream(call, {kWord, "data: {\"choices\": [], \"usage\": {\"prompt_tokens\": 9, \"completion_tokens\": 2}}\n\n",
                      "data: [DONE]\n\n"});
      },
      Protocol::openai);
  EXPECT_EQ(post(kStreamed, "/v1/chat/completions").body, std::string(kWord) + ": usage\n\ndata: [DONE]\n\n");
  EXPECT_EQ(campaign_.spend().usage.total(), 11);
  EXPECT_EQ(latest().request["messages"][0]["content"][0]["text"], "hi");
  EXPECT_EQ(latest().reply["content"][0]["text"], "word");
}

TEST_F(Relaying, AChatClientCanAskAMessagesEndpoint) {
  serve([](HttpCall& call, const Json& request) {
    EXPECT_GT(request["max_tokens"], 0);
    call.respond(200, kJson, kMessage);
  });
  EXPECT_EQ(Json::parse(post(kRequest, "/v1/chat/completions").body)["choices"][0]["message"]["content"], "ok");
  EXPECT_THAT(post(kStreamed, "/v1/chat/completions").body,
              testing::AllOf(HasSubstr(R"("delta":{"content":"ok")"), testing::EndsWith("data: [DONE]\n\n")));
}

}  // namespace
}  // namespace opsmith::agents::gateway_test
