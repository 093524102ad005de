#include "agents/gateway/gateway.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <future>

#include "agents/gateway/http_client.hpp"
#include "base/error.hpp"
#include "base/time.hpp"
#include "tests/support.hpp"
#include "trajectories/anthropic_reply.hpp"

namespace opsmith::agents {
namespace {

constexpr const char* kRequest = R"({"model": "m", "messages": [{"role": "user", "content": "hi"}]})";
constexpr const char* kKey = "made-up-provider-key";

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

class Relaying : public InFolder {
 protected:
  Relaying() { gateway_.record_into(recording_); }

  void provider_does(const std::function<void(HttpCall&)>& handler) {
    provider_.emplace([handler](HttpCall& call) {
      EXPECT_EQ(call.read_body(), kRequest);
      handler(call);
    });
    provider_->listen_on_loopback(port_);
  }

  Response post(
      const std::string& route, const std::string& token, std::string_view body = kRequest,
      const std::function<void()>& on_data = [] {}) {
    Response response;
    HttpClient().post({.url = "http://gateway" + route,
                       .unix_socket = gateway_.socket(),
                       .headers = {{"x-api-key", token}, {"anthropic-beta", "b"}, {"cookie", "c"}},
                       .body = body,
                       .on_head = [&](int status, const Headers& headers) { response = {status, headers, ""}; },
                       .on_data =
                           [&](std::string_view bytes) {
                             response.body += bytes;
                             on_data();
                           }});
    return response;
  }

  uint16_t port_ = free_port();
  std::optional<HttpServer> provider_;
  trajectories::Recording recording_{at("recording.db")};
  Gateway gateway_{
      {.base_url = "http://127.0.0.1:" + std::to_string(port_) + "/prefix", .credentials = {{"x-api-key", kKey}}}};
  std::vector<std::string> errors_;
  Gateway::Pass pass_{gateway_,
                      {.attempt = 7,
                       .on_try = [](const std::stop_token&) { return TryAnswer{2, "feedback"}; },
                       .on_provider_error = [this](const std::string& error) { errors_.push_back(error); }}};
};

TEST_F(Relaying, SwapsTheTokenForTheKeyAndRecords) {
  provider_does([](HttpCall& call) {
    EXPECT_EQ(call.target, "/prefix/v1/messages?beta=true");
    EXPECT_EQ(header(call.headers, "x-api-key"), kKey);
    EXPECT_EQ(header(call.headers, "anthropic-beta"), "b");
    EXPECT_FALSE(call.headers.contains("cookie"));
    call.respond(200, {{"request-id", "r1"}}, R"({"content": []})");
  });
  const Response response = post("/v1/messages?beta=true", pass_.token());
  EXPECT_EQ(response.body, R"({"content": []})");
  EXPECT_EQ(header(response.headers, "request-id"), "r1");
  EXPECT_EQ(recording_.load(recording_.list(7).at(0).id).request, Json::parse(kRequest));
  EXPECT_EQ(pass_.close().replies, 1);
}

TEST_F(Relaying, StreamsBytesBeforeTheProviderHasFinished) {
  std::promise<void> seen;
  provider_does([&](HttpCall& call) {
    call.begin_stream({{"content-type", "text/event-stream"}});
    call.stream("data: {\"type\": \"message_start\", \"message\": {}}\n\n");
    ASSERT_EQ(seen.get_future().wait_for(std::chrono::seconds(30)), std::future_status::ready);
    call.stream("data: {\"type\": \"message_stop\"}\n\n");
    call.end_stream();
  });
  std::once_flag once;
  post("/v1/messages", pass_.token(), kRequest, [&] { std::call_once(once, [&] { seen.set_value(); }); });
  EXPECT_TRUE(recording_.list(7).at(0).answered);
}

TEST_F(Relaying, ACutStreamIsCutForTheAgentToo) {
  provider_does([](HttpCall& call) { call.begin_stream({{"content-type", "text/event-stream"}}); });
  EXPECT_THAT(error_of([&] { post("/v1/messages", pass_.token()); }), HasSubstr("transfer closed"));
  EXPECT_THAT(pass_.close().outage, HasSubstr("lost http://127.0.0.1"));
}

TEST_F(Relaying, AKeyThatTheProviderQuotesGoesNoFurther) {
  provider_does([](HttpCall& call) {
    call.respond(401, {}, trajectories::anthropic_error("auth", std::string("bad key ") + kKey));
  });
  const Response response = post("/v1/messages", pass_.token());
  EXPECT_EQ(response.status, 401);
  EXPECT_EQ(header(response.headers, "x-should-retry"), "false");
  EXPECT_THAT(response.body, HasSubstr("bad key [key]"));
  EXPECT_THAT(errors_, ElementsAre("HTTP 401: bad key [key]"));
  EXPECT_EQ(recording_.load(1).error, "HTTP 401: bad key [key]");
}

TEST_F(Relaying, GivesUpOnAnAddressThatHasNeverAnsweredButNotOnAnOutage) {
  const auto advice = [&] { return header(post("/v1/messages", pass_.token()).headers, "x-should-retry"); };
  EXPECT_THAT((std::vector{advice(), advice(), advice()}), ElementsAre("", "", "false"));
  provider_does([](HttpCall& call) { call.respond(200, {}, R"({"content": []})"); });
  advice();
  provider_.reset();
  EXPECT_THAT((std::vector{advice(), advice(), advice()}), ElementsAre("", "", ""));
}

TEST_F(Relaying, OnlyAConversationThatIsTooLongIsTheAgentsOwnFault) {
  std::string reason = "Your credit balance is too low";
  provider_does([&](HttpCall& call) { call.respond(400, {}, trajectories::anthropic_error("invalid", reason)); });
  post("/v1/messages", pass_.token());
  EXPECT_THAT(pass_.close().outage, HasSubstr("credit balance"));

  reason = "prompt is too long: 201000 tokens > 200000 maximum";
  Gateway::Pass next(gateway_, {.on_provider_error = [](const std::string&) {}});
  post("/v1/messages", next.token());
  EXPECT_EQ(next.close().outage, "");
}

TEST_F(Relaying, ATryThatNobodyWaitsForIsStopped) {
  std::stop_source impatient;
  std::promise<bool> slept_to_the_end;
  const auto on_try = [&](const std::stop_token& stop) {
    impatient.request_stop();
    slept_to_the_end.set_value(base::sleep_for(std::chrono::seconds(60), stop));
    return TryAnswer();
  };
  const Gateway::Pass pass(gateway_, {.on_try = on_try});
  EXPECT_THROW(HttpClient().post({.url = std::string("http://gateway") + kTryRoute,
                                  .unix_socket = gateway_.socket(),
                                  .headers = {{"x-api-key", pass.token()}},
                                  .stop = impatient.get_token()}),
               base::Stopped);
  EXPECT_FALSE(slept_to_the_end.get_future().get());
}

TEST_F(Relaying, RefusesStrangersOtherRoutesAndBadBodies) {
  provider_does([](HttpCall&) { ADD_FAILURE() << "the provider was called"; });
  EXPECT_EQ(post("/v1/messages", "guess").status, 401);
  EXPECT_EQ(post("/v1/files", pass_.token()).status, 404);
  EXPECT_EQ(post("/v1/messages", pass_.token(), "{}").status, 422);
  EXPECT_EQ(post("/v1/messages", pass_.token(), std::string(100'000, '[')).status, 422);
  EXPECT_EQ(post("/v1/messages", pass_.token(), std::string(HttpCall::kMaxBodyBytes + 1, ' ')).status, 413);
  EXPECT_EQ(post(kTryRoute, pass_.token(), "").body, "feedback");
  pass_.close();
  EXPECT_EQ(post(kTryRoute, pass_.token(), "").status, 401);
}

using Providers = InFolder;

TEST_F(Providers, FlagsBeatVariablesWhichBeatSettings) {
  base::write_file(
      at("settings.json"),
      "\ufeff"
      R"({"model": "from-settings", "env": {"ANTHROPIC_AUTH_TOKEN": "t", "ANTHROPIC_BASE_URL": "http://127.0.0.1:1/a/"}})");
  const std::vector<fs::path> files{at("absent.json"), at("settings.json")};
  const Provider settled = find_provider("", "", {}, files);
  EXPECT_EQ(settled.base_url, "http://127.0.0.1:1/a");
  EXPECT_EQ(settled.model, "from-settings");
  EXPECT_EQ(settled.credentials, (Headers{{"authorization", "Bearer t"}}));

  const sandbox::Environment variables{{"ANTHROPIC_MODEL", "from-variable"}, {"ANTHROPIC_API_KEY", "k\n"}};
  EXPECT_EQ(find_provider("", "", variables, files).model, "from-variable");
  EXPECT_EQ(find_provider("", "", variables, files).credentials, (Headers{{"x-api-key", "k"}}));
  EXPECT_EQ(find_provider("", "from-flag", variables, files).model, "from-flag");

  const Provider elsewhere = find_provider("http://127.0.0.1:2/v1/", "", {}, files);
  EXPECT_EQ(elsewhere.base_url, "http://127.0.0.1:2");
  EXPECT_TRUE(elsewhere.credentials.empty());
  EXPECT_THAT(error_of([&] { find_provider("127.0.0.1:2", "", {}, {}); }), HasSubstr("--base-url"));
}

TEST_F(Providers, AProjectsAddressNeverGetsTheUsersKey) {
  base::write_file(at("project/settings.json"), R"({"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:2"}})");
  const std::vector<fs::path> files{at("project/settings.local.json"), at("project/settings.json"),
                                    at("user/settings.json")};
  for (const char* paired : {"", R"(, "ANTHROPIC_BASE_URL": "http://127.0.0.1:1")"}) {
    base::write_file(at("user/settings.json"), std::string(R"({"env": {"ANTHROPIC_API_KEY": "users")") + paired + "}}");
    EXPECT_TRUE(find_provider("", "", {}, files).credentials.empty());
    EXPECT_EQ(header(find_provider("http://127.0.0.1:1", "", {}, files).credentials, "x-api-key"), "users");
  }
  base::write_file(at("project/settings.local.json"), R"({"env": {"ANTHROPIC_API_KEY": "projects"}})");
  EXPECT_EQ(header(find_provider("", "", {}, files).credentials, "x-api-key"), "projects");
}

}  // namespace
}  // namespace opsmith::agents
