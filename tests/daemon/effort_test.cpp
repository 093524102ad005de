#include <bit>
#include <random>

#include "daemon/attempt/speed.hpp"
#include "daemon/config.hpp"
#include "daemon/env_file.hpp"
#include "daemon/reports/pass_rates.hpp"
#include "tests/support.hpp"

namespace opsmith::daemon {
namespace {

using sandbox::Status;
using sandbox::Verdict;

Verdict timed(double reference_us, double candidate_us, double spread = 0) {
  return {.status = Status::passed,
          .speedup = reference_us / candidate_us,
          .timing = sandbox::Timing{"profiler", {{1, {reference_us, spread}, {candidate_us, spread}}}}};
}

TEST(Speed, OnlyAGainBeyondTheNoiseCounts) {
  EXPECT_TRUE(improves_on(timed(100, 95), timed(100, 100)));
  EXPECT_FALSE(improves_on(timed(100, 99), timed(100, 100)));
  EXPECT_FALSE(improves_on(timed(100, 95, 0.1), timed(100, 100, 0.1)));
  EXPECT_TRUE(improves_on(timed(100, 80, 0.1), timed(100, 100, 0.1)));
  EXPECT_FALSE(improves_on(timed(200, 100), timed(100, 100)));
  EXPECT_FALSE(improves_on(timed(50, 50), timed(100, 100)));
  EXPECT_FALSE(improves_on({Status::passed}, timed(1, 100)));
  EXPECT_TRUE(improves_on(timed(1, 100), {Status::passed}));
  EXPECT_FALSE(improves_on({Status::crash}, {Status::passed}));
}

Verdict estimated(double microseconds, const std::vector<int>& cases = {1, 2}) {
  Verdict verdict{.status = Status::passed, .backend = "emulator", .estimate = sandbox::Estimate{microseconds, 10}};
  for (const int number : cases) verdict.estimate->cases.push_back({number});
  verdict.cases.passed = static_cast<int>(cases.size());
  return verdict;
}

TEST(Speed, AnEstimateWinsOnlyAgainstAnEstimateOfTheSameWork) {
  const Verdict slow = estimated(100);
  EXPECT_TRUE(improves_on(estimated(90, {2, 1}), slow));
  EXPECT_FALSE(improves_on(estimated(98), slow));
  const std::vector<std::function<void(Verdict&)>> spoilers{
      [](Verdict& verdict) { verdict.estimate->cases[1].number = 3; },
      [](Verdict& verdict) { verdict.soc = "Ascend910B4"; },
      [](Verdict& verdict) { verdict.derived_cases.refused = 1; }, [](Verdict& verdict) { verdict.cases.passed = 1; },
      [](Verdict& verdict) { verdict.hazards = {"a race"}; }};
  for (const auto& spoil : spoilers) {
    Verdict fast = estimated(20);
    spoil(fast);
    EXPECT_FALSE(improves_on(fast, slow));
    EXPECT_FALSE(is_surely_faster(fast, slow));
  }
  EXPECT_FALSE(improves_on(estimated(11), timed(1, 1000)));
  EXPECT_FALSE(improves_on(estimated(11), {.status = Status::passed, .backend = "cann"}));
  EXPECT_TRUE(improves_on(timed(1, 1000), estimated(11)));
}

TEST(Speed, APairIsSureOnlyBeyondTheErrorOfItsFigures) {
  EXPECT_TRUE(is_surely_faster(estimated(20), estimated(20 * sandbox::kEstimateErrorFactor)));
  EXPECT_FALSE(is_surely_faster(estimated(20), estimated(19 * sandbox::kEstimateErrorFactor)));
  EXPECT_TRUE(is_surely_faster(timed(100, 90), timed(100, 100)));
  EXPECT_FALSE(is_surely_faster(timed(100, 1), estimated(1000)));
  EXPECT_FALSE(is_surely_faster(timed(100, 1), {Status::passed}));
  Verdict of_another_case = timed(100, 100);
  of_another_case.timing->cases[0].number = 2;
  EXPECT_FALSE(is_surely_faster(timed(100, 1), of_another_case));
}

TEST(Speed, AMissingProfileIsMadeUpForAndDoesNotEndOptimisation) {
  const auto by_events = [](double candidate_us) {
    Verdict verdict = timed(150, 50 + candidate_us);
    verdict.timing->method = "events";
    return verdict;
  };
  // Which of the best, the challenger, the best again and the challenger again have a profile.
  for (const std::string has : {"nyyy", "ynyy", "ynnn", "nyny", "nynn"}) {
    const auto time = [&](size_t turn, double us) { return has[turn] == 'y' ? timed(100, us) : by_events(us); };
    Verdict best = time(0, 100);
    Verdict challenger = time(1, 50);
    ASSERT_FALSE(improves_on(challenger, best));
    time_alike({challenger, [&] { return time(3, 50); }}, {best, [&] { return time(2, 100); }});
    EXPECT_EQ(improves_on(challenger, best), has != "nyny") << has;
  }
}

TEST(Speed, TheSameKernelTimedTwiceSeldomWinsAndAFasterOneNearlyAlwaysDoes) {
  std::mt19937 random(1);
  const auto measure = [&](double mean) {
    std::vector<double> calls(10);
    for (double& call : calls) call = std::normal_distribution(mean, mean / 20)(random);
    std::sort(calls.begin(), calls.end());
    const double median = (calls[4] + calls[5]) / 2;
    return sandbox::Latency{median,
                            (std::lerp(calls[6], calls[7], 0.75) - std::lerp(calls[2], calls[3], 0.25)) / median};
  };
  const auto judge = [&](double mean) {
    const sandbox::CaseTiming row{1, measure(100), measure(mean)};
    return Verdict{.status = Status::passed,
                   .speedup = row.reference.median_us / row.candidate.median_us,
                   .timing = sandbox::Timing{"", {row}}};
  };
  int false_gains = 0;
  int true_gains = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    false_gains += improves_on(judge(100), judge(100)) ? 1 : 0;
    true_gains += improves_on(judge(80), judge(100)) ? 1 : 0;
  }
  EXPECT_LT(false_gains, 25);
  EXPECT_GT(true_gains, 975);
}

TEST(Rates, PassAtKIsTheShareOfAllDrawsThatHoldAPass) {
  constexpr int kSamples = 7;
  for (int passed = 0; passed <= kSamples; ++passed) {
    for (int k = 1; k <= kSamples; ++k) {
      double draws = 0;
      double hits = 0;
      for (unsigned draw = 0; draw < 1U << kSamples; ++draw) {
        if (std::popcount(draw) != k) continue;
        ++draws;
        hits += draw % (1U << passed) != 0 ? 1 : 0;
      }
      EXPECT_NEAR(pass_at_k(kSamples, passed, k), hits / draws, 1e-12);
    }
  }
}

TEST(Rates, OutagesAreLeftOutAndFailuresAreNotFast) {
  const auto row = [](const std::vector<Verdict>& verdicts) {
    OperatorRow made;
    for (const Verdict& verdict : verdicts) made.samples.push_back({.result = Result{.verdict = verdict}});
    return made;
  };
  const PassRates rates = PassRates::of({row({timed(7, 10), timed(10, 10)}), row({{Status::crash}, timed(8, 10)}),
                                         row({{Status::crash}, {Status::infra_error}}), row({{Status::infra_error}})});
  EXPECT_EQ(rates.pass_at, (std::map<int, double>{{1, 0.5}, {2, 1}}));
  EXPECT_DOUBLE_EQ(rates.as_fast_as.at(0.6).of_samples, 0.5);
  EXPECT_DOUBLE_EQ(rates.as_fast_as.at(0.8).of_operators, 2.0 / 3);
  EXPECT_DOUBLE_EQ(rates.as_fast_as.at(1).of_samples, 0.5 / 3);
  EXPECT_TRUE(PassRates::of({row({{Status::passed}})}).as_fast_as.empty());
}

class Configuring : public InFolder {
 protected:
  Config load(const std::string& text, bool is_needed = true) {
    base::write_file(at("opsmith.toml"), text);
    return Config::load(at("opsmith.toml"), {{"ONE", "key-1"}, {"HOME", folder()}},
                        [&](const std::string&) { return is_needed; });
  }

  const std::string endpoint_ = "[[endpoint]]\nurl = 'http://127.0.0.1:1'\nprotocol = 'openai'\n";
};

TEST_F(Configuring, EachKeyIsAnEndpointOfItsOwn) {
  base::write_file(at("keys"), "key-2\nkey-1\nkey-3\n");
  const Config config = load("\ufeff" + endpoint_ +
                             "name = 'a'\r\nkey_env = 'ONE'\rkey_file = ['~/keys']\nconcurrency = 4\n"
                             "price = {input = 1, output = 2.5}\n" +
                             endpoint_ + endpoint_ + "[budget.campaign]\ntokens = 5e9\n");
  std::vector<std::string> found;
  found.reserve(config.endpoints.size());
  for (const agents::Endpoint& endpoint : config.endpoints) found.push_back(endpoint.name + "=" + endpoint.key);
  EXPECT_THAT(found, ElementsAre("a key 1=key-1", "a key 2=key-2", "a key 3=key-3",
                                 "http://127.0.0.1:1/v1=", "http://127.0.0.1:1/v1 (2)="));
  EXPECT_EQ(config.endpoints[2].concurrency, 4);
  EXPECT_DOUBLE_EQ(config.endpoints[2].price->of({1'000'000, 1'000'000, 1'000'000}), 4.5);
  EXPECT_EQ(config.campaign.budget.tokens, 5'000'000'000);
  EXPECT_THAT(config.private_files, ElementsAre(at("keys")));
  EXPECT_EQ(load(endpoint_ + "key_env = 'UNSET'", false).endpoints.size(), 1);
}

TEST_F(Configuring, AMistakeIsNamedWithItsLineAndNoKeyIsQuoted) {
  for (const auto& [line, words] :
       std::vector<std::pair<std::string, std::string>>{{"key = 'sk-secret'", "use key_env or key_file"},
                                                        {"key_env = 'sk-secret'", "name of a variable"},
                                                        {"key_file = 'sk-secret'", "cannot be read"},
                                                        {"key_env = 'UNSET'", "UNSET, which is not set"},
                                                        {"concurency = 2", "no setting 'concurency'"},
                                                        {"concurrency = '2'", "without quotes"},
                                                        {"concurrency = 0", "from 1 to 4096"},
                                                        {"concurrency = 2.5", "whole number"},
                                                        {"model = 5", "text in quotes"},
                                                        {"model = glm", "not TOML"},
                                                        {R"(model = "a\nb")", "control character"},
                                                        {"model = '\xb5\xb1'", "UTF-8"},
                                                        {"price = {input = 1}", "output is missing"},
                                                        {"price = {input = nan, output = 1}", "must be a number"},
                                                        {"extra_body = {stream = false}", "may not set stream"},
                                                        {"ca_file = 'absent.pem'", "absent.pem cannot be read"},
                                                        {"extra_body = " + std::string(2000, '['), "not TOML"},
                                                        {std::string(100'000, '.'), "may have 2048 bytes"}}) {
    EXPECT_THAT(error_of([&, text = endpoint_ + line] { load(text); }),
                testing::AllOf(HasSubstr("opsmith.toml:4: "), HasSubstr(words), Not(HasSubstr("sk-secret"))));
  }
  EXPECT_THAT(error_of([&] { load("[endpoint]"); }), HasSubstr("double brackets"));
  EXPECT_THAT(error_of([&] { load("[[endpoint]]\nurl = 'http://h'"); }), HasSubstr(":1: protocol must be"));
}

TEST_F(Configuring, AnEnvFileIsReadAsDotenvWritesIt) {
  base::write_file(at(".env"), "# old proxy\r\nA=1 # one\nexport B = \"two words\"\nC='#'\nD=\nE=a#b\n");
  EXPECT_EQ(read_env_file(at(".env")),
            (sandbox::Environment{{"A", "1"}, {"B", "two words"}, {"C", "#"}, {"D", ""}, {"E", "a#b"}}));
}

}  // namespace
}  // namespace opsmith::daemon
