#include "agents/gateway/gateway.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <future>
#include <list>
#include <random>
#include <thread>

#include "agents/gateway/http_client.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "tests/support.hpp"
#include "trajectories/wire/anthropic_reply.hpp"
#include "trajectories/wire/openai_request.hpp"

namespace opsmith::agents {
namespace {

using namespace std::chrono_literals;

constexpr const char* kRequest = R"({"model": "m", "messages": [{"role": "user", "content": "hi"}]})";
constexpr const char* kStreamed =
    R"({"model": "m", "stream": true, "max_tokens": 32000, "messages": [{"role": "user", "content": "hi"}]})";
constexpr const char* kKey = "made-up-provider-key";
constexpr const char* kMessage =
    R"({"content": [{"type": "text", "text": "ok"}], "usage": {"input_tokens": 70, "output_tokens": 30}})";
constexpr const char* kCompletion = R"({"choices": [{"message": {"content": "ok"}, "finish_reason": "stop"}]})";
constexpr const char* kStart =
    "data: {\"type\": \"message_start\", \"message\": {\"usage\": {\"input_tokens\": 70}}}\n\n";
constexpr const char* kStop =
    "data: {\"type\": \"content_block_start\", \"content_block\": {\"type\": \"text\", \"text\": \"ok\"}}\n\n"
    "data: {\"type\": \"message_stop\"}\n\n";
constexpr const char* kWord = "data: {\"choices\": [{\"delta\": {\"content\": \"word\"}}]}\n\n";
const Headers kJson{{"content-type", "application/json"}};
const Headers kEvents{{"content-type", "text/event-stream"}};

uint16_t free_port() {
  const base::Fd probe(::socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  EXPECT_EQ(::bind(probe.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  ::getsockname(probe.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

struct Response {
  int status = 0;
  Headers headers;
  std::string body;
};

void fail(HttpCall& call, int status, const std::string& message, Headers headers = {}) {
  headers.insert(kJson.begin(), kJson.end());
  call.respond(status, headers, trajectories::anthropic_error("error", message));
}

void stream(HttpCall& call, std::initializer_list<std::string> pieces) {
  call.begin_stream(kEvents);
  for (const std::string& piece : pieces) call.stream(piece);
  call.end_stream();
}

class Relaying : public InFolder {
 protected:
  using Handler = std::function<void(HttpCall&, const Json& request)>;

  /// Adds an endpoint. All come before the first request.
  Endpoint& serve(const Handler& handler, Protocol protocol = Protocol::anthropic) {
    const uint16_t port = free_port();
    servers_
        .emplace_back([this, handler](HttpCall& call) {
          ++calls_;
          handler(call, Json::parse(call.read_body()));
        })
        .listen_on_loopback(port);
    return provider_.endpoints.emplace_back(Endpoint{.name = "e" + std::to_string(servers_.size()),
                                                     .protocol = protocol,
                                                     .base_url = fmt::format("http://127.0.0.1:{}/prefix", port),
                                                     .key = kKey});
  }

  Gateway::Pass& pass() {
    if (gateway_) return *pass_;
    gateway_.emplace(provider_).record_into(recording_);
    gateway_->pool().on_news = [this](const std::string& line) {
      const std::scoped_lock lock(mutex_);
      news_.push_back(line);
    };
    traffic_.emplace(gateway_->pool(), budget_, campaign_);
    return pass_.emplace(*gateway_, *traffic_,
                         GatewayHooks{.attempt = 7, .on_try = [](const TryRequest&, const std::stop_token&) {
                                        return TryAnswer{2, "it fails"};
                                      }});
  }

  Response post(
      std::string_view body = kRequest, const std::string& route = "/v1/messages", const std::string& token = "",
      const std::function<void()>& on_data = [] {}) {
    Response response;
    const std::string own_token = pass().token();
    HttpClient().post(
        {.url = "http://gateway" + route,
         .unix_socket = gateway_->socket(),
         .headers = {{"x-api-key", token.empty() ? own_token : token}, {"anthropic-beta", "b"}, {"cookie", "c"}},
         .body = body,
         .on_head = [&](int status, const Headers& headers) { response = {status, headers, ""}; },
         .on_data =
             [&](std::string_view bytes) {
               response.body += bytes;
               on_data();
             }});
    return response;
  }

  trajectories::Exchange latest() { return trajectories::stored_exchanges(at("recording.db")).back(); }

  std::atomic<int> calls_ = 0;
  std::mutex mutex_;
  std::vector<std::string> news_;
  std::list<HttpServer> servers_;
  Provider provider_{.model = "m"};
  Budget budget_;
  Account campaign_;
  trajectories::Recording recording_{at("recording.db")};
  std::optional<Gateway> gateway_;
  std::optional<AttemptTraffic> traffic_;
  std::optional<Gateway::Pass> pass_;
};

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
  EXPECT_EQ(pass().close().replies, 1);
}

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
  const RequestFailure request_failure = pass().close().request_failure;
  EXPECT_EQ(request_failure.kind, RequestFailure::Kind::passing);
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
  EXPECT_THAT(news_, ElementsAre(HasSubstr("e1: outage (error in the stream: busy)"), "e1 answers again"));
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
  EXPECT_EQ(pass().close().request_failure.kind, RequestFailure::Kind::refusal);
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

TEST_F(Relaying, AChatClientIsToldOfAnAbort) {
  std::promise<void> seen;
  serve(
      [&](HttpCall& call, const Json&) {
        call.begin_stream(kEvents);
        call.stream(kWord);
        seen.get_future().wait_for(30s);
        call.stream("data: {\"choices\": [{\"finish_reason\": \"abort\"}]}\n\ndata: [DONE]\n\n");
        call.end_stream();
      },
      Protocol::openai);
  std::once_flag once;
  EXPECT_THAT(
      post(kStreamed, "/v1/chat/completions", "", [&] { std::call_once(once, [&] { seen.set_value(); }); }).body,
      testing::AllOf(HasSubstr("event: error"), Not(HasSubstr("[DONE]"))));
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

TEST(Repeating, IsTheSameFewCallsWithTheSameResults) {
  const auto steps_until_stuck = [](int calls_in_cycle, int different_results) {
    Repetition repetition;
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

TEST_F(Relaying, AnErrorInsideAChatStreamIsNoReplyThoughDoneFollows) {
  std::promise<void> seen;
  serve(
      [&](HttpCall& call, const Json&) {
        call.begin_stream(kEvents);
        call.stream(kWord);
        seen.get_future().wait_for(30s);
        call.stream("data: {\"object\": \"error\", \"message\": \"engine died\"}\n\ndata: [DONE]\n\n");
        call.end_stream();
      },
      Protocol::openai);
  std::once_flag once;
  const std::string body =
      post(kStreamed, "/v1/messages", "", [&] { std::call_once(once, [&] { seen.set_value(); }); }).body;
  EXPECT_THAT(body,
              testing::AllOf(HasSubstr("event: error"), HasSubstr("engine died"), Not(HasSubstr("message_stop"))));
  EXPECT_EQ(pass().close().request_failure.kind, RequestFailure::Kind::passing);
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
  EXPECT_THAT(news_, ElementsAre(HasSubstr("no progress for 1 s")));
  EXPECT_GE(traffic_->activity.lost_time(), 1s);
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
  EXPECT_EQ(pass().close().request_failure.kind, RequestFailure::Kind::refusal);
}

TEST_F(Relaying, AWeeklyQuotaIsNotRetriedAndTheConversationStaysWhereItMoved) {
  serve([](HttpCall& call, const Json&) {
    call.respond(429, {{"retry-after-ms", "504641000"}},
                 R"({"error": {"code": "1310", "message": "您已达到每周上限"}})");
  });
  serve([](HttpCall& call, const Json&) { call.respond(200, kJson, kCompletion); }, Protocol::openai);
  serve([](HttpCall&, const Json&) { ADD_FAILURE() << "the conversation left its cache"; });
  for (int turn = 0; turn < 5; ++turn) EXPECT_EQ(Json::parse(post().body)["content"][0]["text"], "ok");
  EXPECT_EQ(calls_, 6);
  EXPECT_THAT(news_, ElementsAre(testing::AllOf(HasSubstr("e1: quota exhausted"), HasSubstr("next try in 140:10:41"))));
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
  pass();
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
  EXPECT_EQ(pass().close().request_failure.kind, RequestFailure::Kind::no_endpoint);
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
  pass();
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
  EXPECT_EQ(pass().close().request_failure.kind, RequestFailure::Kind::refusal);
  EXPECT_EQ(gateway_->pool().status().pause, "");
}

TEST_F(Relaying, AnEndpointThatAnsweredInAnEarlierRunIsWaitedFor) {
  serve({});
  servers_.pop_back();
  provider_.longest_pause = 1s;
  pass();
  gateway_->pool().expect_answers_from({"e1"});
  EXPECT_THAT(post().body, HasSubstr("no endpoint has worked for 1 s: e1: unreachable"));
}

TEST_F(Relaying, AnEndpointThatRefusesEveryQuestionIsOut) {
  serve([&](HttpCall& call, const Json&) {
    const bool is_out = calls_ > 1 && calls_ < 7;
    is_out ? fail(call, 400, "no upstream", {{"retry-after-ms", "1"}}) : call.respond(200, kJson, kMessage);
  });
  EXPECT_THAT((std::vector{post().status, post().status}), ElementsAre(200, 200));
  EXPECT_THAT(news_, ElementsAre(HasSubstr("e1: outage (HTTP 400: no upstream)"), "e1 answers again"));
}

TEST_F(Relaying, AMissingSideModelIsNeitherSwappedNorHeldAgainstTheEndpoint) {
  serve([](HttpCall& call, const Json& request) { fail(call, 404, "no " + request["model"].get<std::string>()); },
        Protocol::openai);
  EXPECT_THAT(post(R"({"model": "claude-haiku", "messages": []})").body, HasSubstr("no claude-haiku"));
  EXPECT_EQ(gateway_->pool().status().endpoints[0].fault, "");
}

TEST_F(Relaying, AFullContextIsTheAgentsOwnBusinessAndIsSaidInOneWay) {
  serve([](HttpCall& call, const Json&) { fail(call, 500, "the request exceeds the available context size"); },
        Protocol::openai);
  const Response response = post();
  EXPECT_EQ(response.status, 400);
  EXPECT_THAT(response.body, HasSubstr("prompt is too long"));
  EXPECT_EQ(pass().close().request_failure.kind, RequestFailure::Kind::none);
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
  pass();
  traffic_->log_context = {.op = "3_Add", .attempt = 7};
  base::open_log(at("log"), base::LogLevel::debug);
  post();
  post();
  base::open_log({}, base::LogLevel::error);
  const std::vector<std::string> lines = base::split(base::trim(base::read_file(at("log"))), '\n');
  EXPECT_THAT(lines, testing::Each(HasSubstr("operator=3_Add attempt=7")));
  EXPECT_THAT(lines, ElementsAre(HasSubstr("status=503"), HasSubstr("provider fault at e1: outage (HTTP 503: busy)"),
                                 HasSubstr("next try in"), HasSubstr("as try 2"),
                                 HasSubstr("endpoint=e1 model=m status=200 tokens_in=70 tokens_out=30 ms="),
                                 HasSubstr("e1 answers again"), HasSubstr("budget of 1 turn is spent")));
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
  EXPECT_EQ(pass().close().request_failure.kind, RequestFailure::Kind::attempt_budget);
}

TEST_F(Relaying, RequestsAtOnceCannotOverrunABudgetOfTurns) {
  serve([](HttpCall& call, const Json&) {
    std::this_thread::sleep_for(50ms);
    call.respond(200, kJson, kMessage);
  });
  budget_.turns = 3;
  pass();
  std::vector<std::jthread> agents(8);
  for (std::jthread& agent : agents) agent = std::jthread([&] { post(); });
  agents.clear();
  EXPECT_EQ(calls_, 3);
}

TEST_F(Relaying, ATryThatNobodyWaitsForIsStopped) {
  std::stop_source impatient;
  std::promise<bool> slept_to_the_end;
  const auto on_try = [&](const TryRequest&, const std::stop_token& stop) {
    impatient.request_stop();
    slept_to_the_end.set_value(base::sleep_for(std::chrono::seconds(60), stop));
    return TryAnswer();
  };
  pass();
  const Gateway::Pass other(*gateway_, *traffic_, {.on_try = on_try});
  EXPECT_THROW(HttpClient().post({.url = std::string("http://gateway") + kTryRoute,
                                  .unix_socket = gateway_->socket(),
                                  .headers = {{"x-api-key", other.token()}},
                                  .stop = impatient.get_token()}),
               base::Stopped);
  EXPECT_FALSE(slept_to_the_end.get_future().get());
}

TEST_F(Relaying, RefusesStrangersOtherRoutesAndBadBodies) {
  serve([](HttpCall&, const Json&) { ADD_FAILURE() << "the provider was called"; });
  EXPECT_EQ(post(kRequest, "/v1/messages", "guess").status, 401);
  EXPECT_EQ(post(kRequest, "/v1/files").status, 404);
  for (const std::string& bad : std::vector<std::string>{"{}", "[]", R"({"messages": ["a)", R"({"messages": [])",
                                                         "{\"messages\": " + std::string(100'000, '[')}) {
    EXPECT_EQ(post(bad).status, 422);
  }
  EXPECT_EQ(post(std::string(HttpCall::kMaxBodyBytes + 1, ' ')).status, 413);
  EXPECT_THAT(post("", kTryRoute).body, HasSubstr("it fails"));
  pass().close();
  EXPECT_EQ(post("", kTryRoute).status, 401);
}

}  // namespace
}  // namespace opsmith::agents
