#include "daemon/rewards/reward.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "daemon/rewards/reference_surveys.hpp"

namespace opsmith::daemon {
namespace {

using sandbox::Status;

double usual_reward(const sandbox::Verdict& verdict) {
  return reward_of(verdict, {}).value_or(NAN);
}

TEST(Reward, OnlyTheMachinesAndTheOperatorsTroubleIsUnscored) {
  for (int number = 0; number <= static_cast<int>(Status::infra_error); ++number) {
    const auto status = static_cast<Status>(number);
    EXPECT_EQ(reward_of({.status = status}, {}).has_value(),
              status != Status::infra_error && status != Status::invalid_reference);
  }
}

TEST(Reward, EachRungLiesAboveTheLastWhateverTheCounts) {
  std::mt19937 random(1);
  const auto up_to = [&](int most) { return std::uniform_int_distribution(0, most)(random); };
  for (int draw = 0; draw < 2000; ++draw) {
    double below = -1;
    for (const Status status :
         {Status::reward_hack, Status::unsupported, Status::timeout, Status::incorrect_numerical, Status::passed}) {
      sandbox::Verdict verdict{.status = status, .cases = {.total = 1 + up_to(50)}, .derived_cases = {up_to(30)}};
      verdict.cases.passed = up_to(verdict.cases.total - 1);
      verdict.derived_cases.passed = up_to(verdict.derived_cases.total);
      verdict.derived_cases.refused = verdict.derived_cases.total - verdict.derived_cases.passed;
      verdict.speedup = std::exp(up_to(2000) - 1000);
      EXPECT_GT(usual_reward(verdict), below);
      below = usual_reward(verdict);
      EXPECT_LE(below, 1);
    }
  }
}

TEST(Reward, SpeedComesFromACardOrElseFromTheEstimate) {
  sandbox::Verdict verdict{.status = Status::passed};
  EXPECT_EQ(usual_reward(verdict), 0.5);
  verdict.estimate = {.microseconds = 40, .floor_microseconds = 10};
  EXPECT_EQ(usual_reward(verdict), 0.625);
  verdict.estimate->microseconds = 1;
  EXPECT_EQ(usual_reward(verdict), 1);
  verdict.speedup = 1;
  EXPECT_EQ(usual_reward(verdict), 0.75);
  verdict.speedup = NAN;
  EXPECT_EQ(usual_reward(verdict), 0.5);
}

TEST(Reward, ACaseThatAConstantPassesEarnsNothing) {
  sandbox::Verdict verdict{.status = Status::incorrect_numerical, .cases = {.total = 4, .passed = 2}};
  EXPECT_DOUBLE_EQ(usual_reward(verdict), 0.35);
  verdict.weak_cases.resize(2);
  EXPECT_DOUBLE_EQ(usual_reward(verdict), 0.3);
}

TEST(ReferenceSurveys, OnlyASlowFailureStandsForOtherGroups) {
  for (const auto& [slow, expected] : {std::pair{std::chrono::hours(0), 2}, {std::chrono::hours(1), 3}}) {
    ReferenceSurveys surveys(slow);
    int runs = 0;
    const auto failing = [&] {
      ++runs;
      return sandbox::Verdict{.status = Status::infra_error};
    };
    for (const auto& [op, seed] : {std::pair{"a", "1"}, {"a", "2"}, {"b", "3"}})
      EXPECT_TRUE(surveys.find_failure(op, seed, failing, {}));
    EXPECT_EQ(runs, expected);
  }
}

}  // namespace
}  // namespace opsmith::daemon
