#include "tests/agents/gateway_fixture.hpp"

namespace opsmith::agents::gateway_test {
namespace {

TEST_F(Relaying, SwapsTheTokenForTheKeyAndRecords) {
  serve([](HttpCall& call, const Json& request) {
    EXPECT_EQ(request, Json::parse(kRequest));
    EXPECT_EQ(call.target, "/prefix/v1/messages?beta=true");
    EXPECT_EQ(header(call.headers, "x-api-key"), kKey);
    EXPECT_EQ(header(call.headers, "anthropic-beta"), "b");
    EXPECT_FALSE(call.headers.contains("cookie"));
    call.respond(200, {{"request-id", "r1"}}, kMessage);
  });
  const Response response = post(kRequest, "/v1/messages?beta=true");
  EXPECT_EQ(response.body, kMessage);
  EXPECT_EQ(header(response.headers, "request-id"), "r1");
  EXPECT_EQ(latest().request, Json::parse(kRequest));
  EXPECT_EQ(registration().close().replies, 1);
}

TEST_F(Relaying, AKeyThatTheProviderQuotesGoesNoFurther) {
  serve([&](HttpCall& call, const Json&) {
    if (calls_ > 1) return fail(call, 400, calls_ == 3 ? "no test questions" : std::string("bad key ") + kKey);
    call.begin_stream(kEvents);
    for (const char* piece : {kStart, "data: {\"type\": \"x\", \"y\": \"made-up-pro", "vider-key\"}\n\n", kStop}) {
      call.stream(piece);
      std::this_thread::sleep_for(20ms);
    }
    call.end_stream();
  });
  EXPECT_THAT(post().body, HasSubstr("\"y\": \"[key]\""));
  const Response response = post();
  EXPECT_EQ(response.status, 400);
  EXPECT_EQ(header(response.headers, "x-should-retry"), "false");
  EXPECT_THAT(response.body, HasSubstr("bad key [key]"));
  EXPECT_EQ(latest().error, "HTTP 400: bad key [key]");
  EXPECT_EQ(registration().close().request_failure.kind, RequestFailure::Kind::refusal);
}

TEST_F(Relaying, TokensAreCountedByTheEndpointOrEstimated) {
  serve([&](HttpCall& call, const Json&) {
    calls_ == 1 ? call.respond(200, kJson, R"({"input_tokens": 5})") : fail(call, 404, "no");
  });
  EXPECT_EQ(post(kRequest, "/v1/messages/count_tokens").body, R"({"input_tokens":5})");
  EXPECT_EQ(post(kRequest, "/v1/messages/count_tokens").body, R"({"input_tokens":16})");
}

TEST_F(Relaying, TheLogTellsOfFaultsAndRefusalsUnderTheAttemptsName) {
  serve([&](HttpCall& call, const Json&) {
    calls_ == 1 ? fail(call, 503, "busy", {{"retry-after-ms", "1"}}) : call.respond(200, kJson, kMessage);
  });
  budget_.turns = 1;
  registration();
  traffic_->log_context = {.op = "3_Add", .attempt = 7};
  base::open_log(at("log"), base::LogLevel::debug);
  post();
  post();
  base::open_log({}, base::LogLevel::error);
  const std::vector<std::string> lines = base::split(base::trim(base::read_file(at("log"))), '\n');
  EXPECT_THAT(lines, testing::Each(HasSubstr("operator=3_Add attempt=7")));
  EXPECT_THAT(lines, ElementsAre(HasSubstr("status=503"), HasSubstr("provider fault at e1: outage (HTTP 503: busy)"),
                                 HasSubstr("e1: next try in"), HasSubstr("(retry 1)"),
                                 HasSubstr("endpoint=e1 model=m status=200 tokens_in=70 tokens_out=30 ms="),
                                 HasSubstr("e1 answers again"), HasSubstr("budget of 1 turn is spent")));
}

TEST_F(Relaying, ATryThatNobodyWaitsForIsStopped) {
  std::stop_source impatient;
  std::promise<bool> slept_to_the_end;
  const auto on_try = [&](const TryRequest&, const std::stop_token& stop) {
    impatient.request_stop();
    slept_to_the_end.set_value(base::sleep_for(std::chrono::seconds(60), stop));
    return TryAnswer();
  };
  registration();
  const Gateway::Registration other(*gateway_, *traffic_, {.on_try = on_try});
  EXPECT_THROW(HttpClient().post({.url = std::string("http://gateway") + kTryRoute,
                                  .unix_socket = gateway_->socket(),
                                  .headers = {{"x-api-key", other.token()}},
                                  .stop = impatient.get_token()}),
               base::Stopped);
  EXPECT_FALSE(slept_to_the_end.get_future().get());
}

TEST_F(Relaying, RefusesUnknownTokensOtherRoutesAndBadBodies) {
  serve([](HttpCall&, const Json&) { ADD_FAILURE() << "the provider was called"; });
  EXPECT_EQ(post(kRequest, "/v1/messages", "guess").status, 401);
  EXPECT_EQ(post(kRequest, "/v1/files").status, 404);
  for (const std::string& bad : std::vector<std::string>{"{}", "[]", R"({"messages": ["a)", R"({"messages": [])",
                                                         "{\"messages\": " + std::string(100'000, '[')}) {
    EXPECT_EQ(post(bad).status, 422);
  }
  EXPECT_EQ(post(std::string(HttpCall::kMaxBodyBytes + 1, ' ')).status, 413);
  EXPECT_THAT(post("", kTryRoute).body, HasSubstr("it fails"));
  registration().close();
  EXPECT_EQ(post("", kTryRoute).status, 401);
}

}  // namespace
}  // namespace opsmith::agents::gateway_test
