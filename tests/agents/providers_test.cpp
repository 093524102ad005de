#include <random>

#include "agents/providers/load_balancer.hpp"
#include "agents/providers/provider.hpp"
#include "tests/support.hpp"

namespace opsmith::agents {
namespace {

using namespace std::chrono_literals;
using Kind = Fault::Kind;
using sandbox::Environment;

TEST(Faults, EachProvidersWordsAreUnderstood) {
  struct Case {
    Kind kind;
    int status;
    const char* text;
    const char* body = "";
    const char* retry_after = "";
  };
  for (const Case& error : std::vector<Case>{
           {Kind::context_full, 400, "prompt is too long: 201000 tokens > 200000 maximum"},
           {Kind::context_full, 400, "Your input exceeds the context window of this model"},
           {Kind::context_full, 400, "Your request exceeded model token limit: 262144"},
           {Kind::context_full, 200, "the reply ended with model_context_window_exceeded"},
           {Kind::context_full, 400, "This model's maximum context length is 65536 tokens"},
           {Kind::context_full, 400, "The input (9 tokens) is longer than the model's context length (8 tokens)"},
           {Kind::context_full, 400, "Input length (9 tokens) exceeds the maximum allowed length (8 tokens)"},
           {Kind::context_full, 400, "request (9 tokens) exceeds the available context size (8 tokens)"},
           {Kind::context_full, 400, "", R"({"code":"context_length_exceeded"})"},
           {Kind::context_full, 424, "This model's maximum input ids length cannot be greater than 2048, it is 3000"},
           {Kind::context_full, 422, "Messages token length must be in (0, 1048576], but got 1048600"},
           {Kind::context_full, 422, "Messages len not in (0, 4194304], but the length of inputs is 5000000"},
           {Kind::context_full, 400,
            "<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 30720]"},
           {Kind::context_full, 400, "invalid params, context window exceeds limit (2013)"},
           {Kind::context_full, 400, "This model's maximum prompt length is 131072 but the request contains 140000"},
           {Kind::context_full, 400, "The input token count (9) exceeds the maximum number of tokens allowed (8)."},
           {Kind::context_full, 400, "Input length 203743 exceeds the maximum length 202752"},
           {Kind::bad_request, 424, "Failed to enqueue inferRequest"},
           {Kind::bad_request, 422, "Messages token length must be in (0, 1048576], but got 0"},
           {Kind::bad_request, 422, "Messages len not in (0, 4194304], but the length of inputs is 0"},
           {Kind::bad_request, 400, "Range of max_tokens should be [1, 8192]", R"({"code":"InvalidParameter"})"},
           {Kind::bad_request, 400, "invalid params, tool call id is invalid (2013)", R"({"code":2013})"},
           {Kind::bad_request, 400, "The tool name's length 80 exceeds the maximum length 64"},
           {Kind::rate_limit, 429, "The input token count (9) exceeds the maximum number of tokens allowed a minute"},
           {Kind::context_full, 413, "Request Entity Too Large"},
           {Kind::rate_limit, 429, "too many tokens: the prompt is too long for this minute"},
           {Kind::rate_limit, 429, "Rate limit reached. Add a payment method under billing", "", "90"},
           {Kind::rate_limit, 429, "The engine is currently overloaded"},
           {Kind::rate_limit, 200, "slow down", R"({"type":"rate_limit_error"})"},
           {Kind::outage, 529, "Overloaded"},
           {Kind::outage, 503, "Server is busy"},
           {Kind::outage, 408, "timeout"},
           {Kind::outage, 200, "Overloaded", R"({"type":"overloaded_error"})"},
           {Kind::quota, 429, "", R"({"details":{"error_code":"enforced_spend_limit_reached"}})"},
           {Kind::quota, 400, "Your credit balance is too low"},
           {Kind::quota, 400, "You have reached your specified API usage limits"},
           {Kind::quota, 402, "Payment Required"},
           {Kind::quota, 429, "余额不足或无可用资源包,请充值。"},
           {Kind::quota, 429, "", R"({"code":"1308"})"},
           {Kind::quota, 429, "", R"({"code":"1310"})"},
           {Kind::quota, 403, "You've reached your limit for this billing cycle"},
           {Kind::quota, 403, "The account balance is insufficient"},
           {Kind::quota, 429, "You've reached your usage limit for this period"},
           {Kind::quota, 429, "You exceeded your current quota"},
           {Kind::quota, 429, "later", "", "86400"},
           {Kind::bad_key, 401, "invalid x-api-key"},
           {Kind::bad_key, 403, "forbidden"},
           {Kind::not_found, 404, "The model `x` does not exist."},
           {Kind::not_found, 400, "Model Not Exist"},
           {Kind::not_found, 301, "Moved"},
           {Kind::bad_request, 400, "validation failed", R"({"input":"my credit balance; prompt is too long"})"},
           {Kind::bad_request, 200, "bad tool", R"({"code":400})"},
           {Kind::unreachable, 0, "cannot reach"}}) {
    const Headers headers{{"content-type", "application/json"}, {"retry-after", error.retry_after}};
    EXPECT_EQ(classify(error.status, headers, error.text, error.body).kind, error.kind) << error.text << error.body;
  }
}

TEST(Faults, AdviceComesInMillisecondsSecondsOrADate) {
  EXPECT_EQ(advised_delay({{"retry-after-ms", "1500"}, {"retry-after", "9"}}), 1500ms);
  EXPECT_EQ(advised_delay({{"retry-after", "3600"}}), 1h);
  EXPECT_GT(advised_delay({{"retry-after", "Fri, 01 Jan 2100 00:00:00 GMT"}}), 24h);
  for (const char* none : {"Sun, 06 Nov 1994 08:49:37 GMT", "-1", "nan", "soon"})
    EXPECT_EQ(advised_delay({{"retry-after", none}}), 0ms);
}

TEST(LoadBalancers, ARateLimitHalvesOnceAndRepliesRestoreIt) {
  LoadBalancer balancer({8});
  LoadBalancer::TimePoint now;
  std::vector<LoadBalancer::Ticket> tickets;
  while (const auto ticket = balancer.take({}, now)) tickets.push_back(*ticket);
  ASSERT_EQ(tickets.size(), 8);
  for (const LoadBalancer::Ticket& ticket : tickets) {
    balancer.fail(ticket, {Kind::rate_limit, 429, "", 3s}, now);
    balancer.release(ticket);
  }
  EXPECT_EQ(balancer.endpoint_states()[0].limit, 4);
  EXPECT_FALSE(balancer.all_are_down());
  EXPECT_FALSE(balancer.take({}, now + 2s));
  now += 3s;
  const auto probe = balancer.take({}, now);
  EXPECT_FALSE(balancer.take({}, now));
  balancer.release(probe.value());
  for (int reply = 0; reply < 30; ++reply) {
    const LoadBalancer::Ticket ticket = balancer.take({}, now).value();
    balancer.succeed(ticket);
    balancer.release(ticket);
  }
  EXPECT_EQ(balancer.endpoint_states()[0].limit, 8);
}

TEST(LoadBalancers, AConversationWaitsOutAShortFaultAndLeavesAnOutage) {
  LoadBalancer balancer({0, 0});
  LoadBalancer::TimePoint now;
  LoadBalancer::Preferred preferred;
  std::vector<size_t> chosen;
  for (; chosen.size() < 4; now += 10ms) {
    const auto ticket = balancer.take(preferred, now);
    if (!ticket) continue;
    if (!preferred) balancer.accept(*ticket, preferred);
    chosen.push_back(ticket->endpoint_index);
    balancer.fail(*ticket, {Kind::outage}, now);
    balancer.release(*ticket);
  }
  EXPECT_THAT(chosen, ElementsAre(0, 0, 0, 1));
}

TEST(LoadBalancers, ConversationsSpreadByConcurrency) {
  LoadBalancer balancer({2, 6});
  std::vector<LoadBalancer::Preferred> preferences(8);
  for (LoadBalancer::Preferred& preferred : preferences) {
    const LoadBalancer::Ticket ticket = balancer.take(preferred, {}).value();
    balancer.accept(ticket, preferred);
    balancer.release(ticket);
  }
  EXPECT_EQ(std::count(preferences.begin(), preferences.end(), 0U), 2);
}

TEST(LoadBalancers, WhateverHappensLimitsAndBackoffsHoldAndEveryEndpointRecovers) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const std::vector<int> limits{1 + static_cast<int>(random() % 4), 3};
    LoadBalancer balancer(limits);
    LoadBalancer::TimePoint now;
    std::vector<LoadBalancer::TimePoint> advised(2);
    std::vector<LoadBalancer::Preferred> preferences(6);
    std::map<size_t, LoadBalancer::Ticket> open;
    for (int step = 0; step < 300; ++step, now += 1ms * (random() % 4000)) {
      const size_t agent = random() % preferences.size();
      LoadBalancer::Preferred& preferred = preferences[agent];
      if (const auto held = open.extract(agent)) {
        const LoadBalancer::Ticket ticket = held.mapped();
        const unsigned outcome = random() % 8;
        if (outcome < 5) balancer.accept(ticket, preferred);
        if (outcome < 4) {
          balancer.succeed(ticket);
        } else if (outcome < 7) {
          const Fault fault{static_cast<Kind>(2 + random() % 6), 0, "", 1s * (random() % 30)};
          balancer.fail(ticket, fault, now);
          advised[ticket.endpoint_index] = std::max(advised[ticket.endpoint_index], now + fault.retry_after);
        }
        balancer.release(ticket);
      } else if (const auto ticket = balancer.take(preferred, now)) {
        ASSERT_GE(now, advised[ticket->endpoint_index]);
        ASSERT_LE(balancer.endpoint_states()[ticket->endpoint_index].in_flight, limits[ticket->endpoint_index]);
        ASSERT_TRUE(!preferred || *preferred == ticket->endpoint_index ||
                    balancer.endpoint_states()[*preferred].is_down);
        open[agent] = *ticket;
      }
    }
    for (const auto& [agent, ticket] : open) balancer.release(ticket);
    for (size_t endpoint = 0; endpoint < 2; ++endpoint)
      ASSERT_EQ(balancer.take(endpoint, now + 10min).value().endpoint_index, endpoint) << seed;
  }
}

using Providers = InFolder;

TEST_F(Providers, FlagsBeatVariablesWhichBeatSettings) {
  base::write_file(
      at("settings.json"),
      "\ufeff"
      R"({"model": "from-settings", "env": {"ANTHROPIC_AUTH_TOKEN": "t", "ANTHROPIC_BASE_URL": "http://127.0.0.1:1/a/"}})");
  const std::vector<fs::path> files{at("absent.json"), at("settings.json")};
  const Provider settled = find_provider({}, {}, files);
  EXPECT_EQ(settled.endpoints.at(0).base_url, "http://127.0.0.1:1/a");
  EXPECT_EQ(settled.model, "from-settings");
  EXPECT_EQ(header(settled.endpoints[0].request_headers(), "authorization"), "Bearer t");

  const Environment variables{{"ANTHROPIC_MODEL", "from-variable"}, {"ANTHROPIC_API_KEY", "k\n"}};
  EXPECT_EQ(find_provider({}, variables, files).model, "from-variable");
  EXPECT_THAT(find_provider({}, variables, files).endpoints.at(0).secrets(), ElementsAre("k", ""));
  EXPECT_EQ(find_provider({.model = "from-flag"}, variables, files).model, "from-flag");

  const Endpoint elsewhere = find_provider({"http://127.0.0.1:2/v1/"}, {}, files).endpoints.at(0);
  EXPECT_EQ(elsewhere.base_url, "http://127.0.0.1:2");
  EXPECT_THAT(elsewhere.secrets(), ElementsAre("", ""));
  EXPECT_THAT(error_of([&] { find_provider({"127.0.0.1:2"}, {}, {}); }), HasSubstr("--base-url"));
}

TEST_F(Providers, AProjectsAddressNeverGetsTheUsersKey) {
  base::write_file(at("project/settings.json"), R"({"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:2"}})");
  const std::vector<fs::path> files{at("project/settings.local.json"), at("project/settings.json"),
                                    at("user/settings.json")};
  const auto key_for = [&](const char* url) { return find_provider({url}, {}, files).endpoints.at(0).key; };
  for (const char* paired : {"", R"(, "ANTHROPIC_BASE_URL": "http://127.0.0.1:1")"}) {
    base::write_file(at("user/settings.json"), std::string(R"({"env": {"ANTHROPIC_API_KEY": "users")") + paired + "}}");
    EXPECT_EQ(key_for(""), "");
    EXPECT_EQ(key_for("http://127.0.0.1:1"), "users");
  }
  base::write_file(at("project/settings.local.json"), R"({"env": {"ANTHROPIC_API_KEY": "projects"}})");
  EXPECT_EQ(key_for(""), "projects");
}

TEST_F(Providers, TheOldProxysVariablesCountAndNoNameIsSwappedUnasked) {
  Environment variables{{"PREFERRED_PROVIDER", "OpenAI"},
                        {"OPENAI_BASE_URL", "http://127.0.0.1:1"},
                        {"OPENAI_API_KEY", "o"},
                        {"ANTHROPIC_API_KEY", "a"},
                        {"ANTHROPIC_MODEL", "claude-sonnet-4-5"}};
  Endpoint endpoint = find_provider({}, variables, {}).endpoints.at(0);
  EXPECT_EQ(endpoint.chat_url(), "http://127.0.0.1:1/v1/chat/completions");
  EXPECT_EQ(endpoint.request_headers(), (Headers{{"authorization", "Bearer o"}, {"content-type", "application/json"}}));
  for (const char* name : {"claude-sonnet-4-5", "claude-haiku-4-5"}) EXPECT_EQ(endpoint.model_for(name), name);

  variables.insert({{"BIG_MODEL", "big"}, {"SMALL_MODEL", "small"}});
  endpoint = find_provider({}, variables, {}).endpoints.at(0);
  EXPECT_THAT((std::vector{endpoint.model_for("claude-opus-4"), endpoint.model_for("claude-haiku-4"),
                           endpoint.model_for("glm")}),
              ElementsAre("big", "small", "glm"));
  EXPECT_EQ(find_provider({}, variables, {}).models(), "big");
  EXPECT_EQ(find_provider({.model = "claude-opus-4"}, variables, {}).models(), "claude-opus-4");
  variables["PREFERRED_PROVIDER"] = "google";
  EXPECT_THAT(error_of([&] { find_provider({}, variables, {}); }), HasSubstr("PREFERRED_PROVIDER is 'google'"));

  const auto sent_in = [](const char* mode) {
    const Environment both{
        {"ANTHROPIC_API_KEY", "proxys"}, {"ANTHROPIC_AUTH_TOKEN", "clients"}, {"CC_AUTH_MODE", mode}};
    return find_provider({}, both, {}).endpoints.at(0).secrets();
  };
  EXPECT_THAT(sent_in("override"), ElementsAre("proxys", ""));
  EXPECT_THAT(sent_in("passthrough"), ElementsAre("", "clients"));
}

TEST_F(Providers, AnAddressMayBeTypedWithOrWithoutItsRoute) {
  for (const auto& [typed, meant] : {std::pair{"http://h:1/", "http://h:1/v1"},
                                     {" http://h/v1/ ", "http://h/v1"},
                                     {"https://h/api/paas/v4", "https://h/api/paas/v4"},
                                     {"http://h/chat/completions", "http://h"},
                                     {"http://h/v1/chat/completions", "http://h/v1"}}) {
    EXPECT_EQ(tidy_url(typed, Protocol::openai, "url"), meant);
  }
  for (const char* url : {"http://h:", "http://h:/v1", "http://u:secret@[::1]:/v1"}) {
    EXPECT_THAT(error_of([&] { tidy_url(url, Protocol::openai, "url"); }),
                testing::AllOf(HasSubstr("empty port"), Not(HasSubstr("secret"))));
  }
  EXPECT_EQ(tidy_url("http://[::1]:80/a:/v1", Protocol::openai, "url"), "http://[::1]:80/a:/v1");
  EXPECT_THAT(error_of([] { tidy_url("u:secret@h/v1?key=secret", Protocol::openai, "url"); }),
              Not(HasSubstr("secret")));
}

TEST_F(Providers, AModelChoosesAmongAPoolWhoseKeysAllStaySecret) {
  const std::vector<Endpoint> pool{{.key = "the-first-key", .model = "b"}, {.key = "the-second-key", .model = "a"}};
  EXPECT_EQ(find_provider({.pool = pool}, {{"ANTHROPIC_MODEL", "z"}}, {}).models(), "a+b");
  const Provider chosen = find_provider({.model = "a", .pool = pool}, {}, {});
  EXPECT_EQ(chosen.endpoints.size(), 1);
  EXPECT_EQ(chosen.without_secrets("the-first-key"), "[key]");
  EXPECT_THAT(error_of([&] { find_provider({.model = "c", .pool = pool}, {}, {}); }), HasSubstr("choose from a, b"));
}

TEST_F(Providers, AKeyFileIsReadAsPeopleWriteIt) {
  base::write_file(at("keys"), "\ufeff# 团队\r\n sk-a \r\n\r\n\"sk-b\",\rexport MY_KEY='sk-c' # 备用\nsk-a\nQUJD==");
  EXPECT_THAT(read_key_file(at("keys")), ElementsAre("sk-a", "sk-b", "sk-c", "QUJD=="));
  for (const auto& [content, words] : {std::pair<std::string, const char*>{"sk-a\nsk-b sk-c", "keys:2 is not a key"},
                                       {"# none", "holds no key"},
                                       {std::string("s\0k\0", 4), "UTF-16"},
                                       {"sk-\u200bb", "character that no key has"}}) {
    base::write_file(at("keys"), content);
    EXPECT_THAT(error_of([&] { read_key_file(at("keys")); }), testing::AllOf(HasSubstr(words), Not(HasSubstr("sk-"))));
  }
}

}  // namespace
}  // namespace opsmith::agents
