#include <algorithm>
#include <random>

#include "tests/agents/gateway_fixture.hpp"

namespace opsmith::agents::gateway_test {
namespace {

using trajectories::SampledTokens;

constexpr const char* kChatRoute = "/v1/chat/completions";
const SampledTokens kDrawn{{1, 151644, 3, 40, 41, 151645}, 3, {-0.5F, -1.1920929e-07F, -9999}};

Json logprobs_of(std::initializer_list<double> values) {
  Json content = Json::array();
  for (const double value : values) content.push_back({{"token", "x"}, {"logprob", value}});
  return {{"content", content}};
}

Json completion_with(const Json& of_choice, const Json& beside = Json::object()) {
  Json completion = Json::parse(kCompletion);
  completion["usage"] = {{"prompt_tokens", 3}, {"completion_tokens", 3}};
  completion["choices"][0].update(of_choice);
  completion.update(beside);
  return completion;
}

Json vllm_completion() {
  return completion_with({{"token_ids", {40, 41, 151645}}, {"logprobs", logprobs_of({-0.5, -1.1920929e-07, -9999})}},
                         {{"prompt_token_ids", {1, 151644, 3}}});
}

/// Without `first_ids`, it is a server whose tool-call parser has swallowed a chunk.
void answer_as_vllm(HttpCall& call, const Json& request, const Json& first_ids = {40, 41}) {
  if (!request.value("return_token_ids", false) || !request.value("logprobs", false))
    return call.respond(200, kJson, kCompletion);
  if (!request.value("stream", false)) return call.respond(200, kJson, vllm_completion().dump());
  const auto chunk = [](const Json& choice, Json beside = Json::object()) {
    beside["choices"] = choice.is_null() ? Json::array() : Json::array({choice});
    return "data: " + beside.dump() + "\n\n";
  };
  stream(call,
         {chunk({{"delta", {{"role", "assistant"}}}, {"logprobs", nullptr}}, {{"prompt_token_ids", {1, 151644, 3}}}),
          chunk({{"delta", {{"content", "ok"}}},
                 {"token_ids", first_ids},
                 {"logprobs", logprobs_of({-0.5, -1.1920929e-07})}}),
          chunk({{"delta", Json::object()},
                 {"token_ids", {151645}},
                 {"logprobs", logprobs_of({-9999})},
                 {"finish_reason", "stop"}}),
          chunk(nullptr, {{"usage", {{"prompt_tokens", 3}, {"completion_tokens", 3}}}}), "data: [DONE]\n\n"});
}

class SamplingRelay : public Relaying {
 protected:
  void serve_tokens(const Handler& handler) { serve(handler, Protocol::openai).asks_for_token_ids = true; }
  trajectories::Draw latest_draw() { return recording_.draw_of(recording_.read(7).entries.back().id); }

  void expect_tokens_for_every_client() {
    for (const auto& [route, streams, ending] : {std::tuple{"/v1/messages", true, "event: message_stop"},
                                                 {kChatRoute, true, "data: [DONE]"},
                                                 {"/v1/messages", false, R"("stop_reason":"end_turn")"},
                                                 {kChatRoute, false, R"("finish_reason":"stop")"}}) {
      const Response response = post(streams ? kStreamed : kRequest, route);
      EXPECT_THAT(response.body, AllOf(HasSubstr(ending), HasSubstr(R"("ok")"))) << route;
      EXPECT_EQ(response.headers.at("content-type"), streams ? "text/event-stream" : "application/json");
      EXPECT_EQ(latest_draw().tokens, kDrawn) << route;
    }
  }
};

TEST_F(SamplingRelay, TheCampaignsSettingsPrevailForEveryClientAndEndpoint) {
  const std::string body =
      R"({"tools": [{"z": 1, "a": 2}], "model": "m", "temperature": 1, "top_p": 0.5, "messages": []})";
  for (const Protocol client : {Protocol::anthropic, Protocol::openai}) {
    for (const Protocol server : {Protocol::anthropic, Protocol::openai}) {
      for (const char* extra_body : {"", R"({"temperature": 2})"}) {
        Endpoint endpoint{.protocol = server, .extra_body = extra_body};
        endpoint.sampling.set("temperature", 0.7, "");
        endpoint.sampling.set("top_k", 20, "");
        Dialect dialect;
        const ModelRequest::Outbound sent = ModelRequest(body, client).for_endpoint(endpoint, dialect);
        EXPECT_EQ(Sampling::in_request(Json::parse(sent.changed_body.value_or("{}"))), sent.sampling);
        EXPECT_EQ(sent.sampling, R"({"temperature":0.7,"top_k":20,"top_p":0.5})");
      }
    }
  }
  serve([](HttpCall& call, const Json&) { call.respond(200, kJson, kMessage); }).sampling.set("top_p", 0.9, "");
  post(body);
  EXPECT_EQ(latest_draw().sampling, R"({"temperature":1,"top_p":0.9})");
}

TEST_F(SamplingRelay, ARefusedSettingIsNeverDroppedUnseen) {
  serve_tokens([](HttpCall& call, const Json& request) {
    request.contains("min_p") ? fail(call, 400, "Unrecognized request argument: min_p") : answer_as_vllm(call, request);
  });
  provider_.endpoints[0].sampling.set("min_p", 0.1, "");
  EXPECT_THAT(post().body, HasSubstr("argument: min_p"));
}

TEST_F(SamplingRelay, KeepsTheTokensOfVllm) {
  serve_tokens([](HttpCall& call, const Json& request) { answer_as_vllm(call, request); });
  expect_tokens_for_every_client();
  EXPECT_EQ(calls_, 4);
}

TEST_F(SamplingRelay, KeepsTheTokensOfSglangWhichGivesNoneInAStream) {
  serve_tokens([](HttpCall& call, const Json& request) {
    if (request.value("stream", false))
      return fail(call, 400, "return_prompt_token_ids is not supported with streaming. Please set stream=false");
    EXPECT_FALSE(request.contains("stream_options"));
    Json choice{{"prompt_token_ids", request.contains("return_prompt_token_ids") ? Json{1, 151644, 3} : Json()}};
    if (request.contains("return_meta_info"))
      choice["meta_info"] = Json::parse(
          R"({"output_token_logprobs": [[-0.5, 40, "o"], [-1.1920929e-07, 41, "k"], [-9999, 151645, null]]})");
    call.respond(200, kJson, completion_with(choice).dump());
  });
  expect_tokens_for_every_client();
  EXPECT_EQ(calls_, 5);
}

TEST_F(SamplingRelay, AStreamThatLosesIdsGivesNoneAndIsTheLast) {
  serve_tokens([](HttpCall& call, const Json& request) { answer_as_vllm(call, request, Json::array()); });
  EXPECT_EQ(post(kStreamed).status, 200);
  EXPECT_EQ(latest_draw().tokens, std::nullopt);
  expect_tokens_for_every_client();
}

TEST_F(SamplingRelay, AsksForNoTokensUnlessTold) {
  serve(
      [](HttpCall& call, const Json& request) {
        EXPECT_EQ(request.size(), 2) << request;
        call.respond(200, kJson, kCompletion);
      },
      Protocol::openai);
  EXPECT_EQ(post(kRequest, kChatRoute).status, 200);
}

TEST_F(SamplingRelay, AServerThatNamesAnUnknownFieldStillGetsTheOthers) {
  serve_tokens([](HttpCall& call, const Json& request) {
    for (const std::string name : {"return_meta_info", "return_prompt_token_ids"}) {
      if (request.contains(name)) return fail(call, 422, "Extra inputs are not permitted: " + name);
    }
    answer_as_vllm(call, request);
  });
  expect_tokens_for_every_client();
  EXPECT_EQ(calls_, 6);
}

TEST_F(SamplingRelay, AServerThatRefusesWithoutAReasonIsAskedWithoutTheFields) {
  serve_tokens([](HttpCall& call, const Json& request) {
    request.contains("return_token_ids") ? fail(call, 400, "invalid request") : call.respond(200, kJson, kCompletion);
  });
  for (int turn = 0; turn < 2; ++turn) EXPECT_EQ(post().status, 200);
  EXPECT_EQ(calls_, 3);
}

TEST_F(SamplingRelay, ARefusalForAnotherReasonCostsNoLaterTokens) {
  serve_tokens([](HttpCall& call, const Json& request) {
    request["messages"].empty() ? fail(call, 400, "invalid: " + request.dump()) : answer_as_vllm(call, request);
  });
  for (int turn = 0; turn < 2; ++turn) {
    EXPECT_EQ(post(R"({"model": "m", "messages": []})").status, 400);
    expect_tokens_for_every_client();
  }
}

TEST(TokenCollector, GivesNothingThatIsDamaged) {
  const auto collect = [](const char* change) {
    const Json completion = Json::parse(vllm_completion().dump()).patch(Json::array({Json::parse(change)}));
    trajectories::TokenCollector collector;
    collector.read(completion, completion["choices"][0]);
    return collector.whole(3);
  };
  for (const char* id : {"-1", "1.5", R"("7")", "null", "4294967296"}) {
    const auto change = fmt::format(R"({{"op": "replace", "path": "/choices/0/token_ids/1", "value": {}}})", id);
    EXPECT_EQ(collect(change.c_str()), std::nullopt) << id;
  }
  EXPECT_EQ(collect(R"({"op": "remove", "path": "/prompt_token_ids"})"), std::nullopt);
  EXPECT_EQ(collect(R"({"op": "move", "from": "/choices/0/token_ids", "path": "/choices/0/response_token_ids"})"),
            kDrawn);
  for (const char* change : {R"({"op": "remove", "path": "/choices/0/logprobs/content/0"})",
                             R"({"op": "replace", "path": "/choices/0/logprobs/content/0/logprob", "value": null})"})
    EXPECT_EQ(collect(change), (SampledTokens{kDrawn.ids, 3}));
}

using RecordedTokens = InFolder;

TEST_F(RecordedTokens, ALongConversationStoresEachIdAboutOnce) {
  constexpr size_t kTurns = 20;
  constexpr size_t kTokensATurn = 2000;
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp, bugprone-random-generator-seed)
  std::vector<SampledTokens> drawn;
  trajectories::Recording recording(at("recording.db"));
  for (SampledTokens tokens; drawn.size() < kTurns; drawn.push_back(tokens)) {
    std::generate_n(std::back_inserter(tokens.ids), kTokensATurn, [&] { return random() % 150000; });
    tokens.prompt_length = tokens.ids.size() - 2;
    tokens.logprobs = {-0.25F, -static_cast<float>(drawn.size())};
    recording.add(1, {.request = Json::parse(kRequest), .reply = Json::parse(kMessage), .tokens = tokens});
  }
  const trajectories::ExchangeLog log = recording.read(1);
  for (size_t turn = 0; turn < kTurns; ++turn)
    EXPECT_EQ(recording.draw_of(log.entries.at(turn).id).tokens, drawn[turn]);
  base::Database database = base::Database::read_only(at("recording.db"));
  base::Statement stored = database.query("SELECT sum(length(zstd_json)) FROM value");
  ASSERT_TRUE(stored.next());
  EXPECT_LT(stored.integer(0), 4 * kTurns * kTokensATurn);  // Each prompt whole would take ten times as much.
}

TEST_F(RecordedTokens, ARecordingOfFormat4IsReadAsItIsAndThenUpgraded) {
  const trajectories::Exchange exchange{
      .request = Json::parse(kRequest), .reply = Json::parse(kMessage), .tokens = kDrawn};
  trajectories::Recording(at("recording.db")).add(1, {.request = exchange.request, .reply = exchange.reply});
  {
    base::Database database(at("recording.db"), {5, {""}});
    for (const char* step : {"DROP TABLE draw", "PRAGMA user_version = 4"}) database.execute(step);
  }
  EXPECT_EQ(trajectories::Recording(at("recording.db"), {}).draw_of(1).tokens, std::nullopt);
  trajectories::Recording upgraded(at("recording.db"));
  upgraded.add(1, exchange);
  const trajectories::ExchangeLog log = upgraded.read(1);
  ASSERT_EQ(log.entries.size(), 2);
  EXPECT_THAT(log.values.at(log.entries[0].reply), HasSubstr("ok"));
  EXPECT_EQ(upgraded.draw_of(log.entries[0].id).tokens, std::nullopt);
  EXPECT_EQ(upgraded.draw_of(log.entries[1].id).tokens, kDrawn);
}

}  // namespace
}  // namespace opsmith::agents::gateway_test
