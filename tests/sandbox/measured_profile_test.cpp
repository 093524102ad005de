#include "sandbox/speed/measured_profile.hpp"

#include <gmock/gmock.h>

#include "base/json.hpp"

namespace opsmith::sandbox::measured_profile_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

CaseTiming row(double microseconds, int cores, double vector, double scalar, double copy_in, int number = 1) {
  return {number, {50}, {microseconds}, cores, {{"aiv_vec", vector}, {"aiv_scalar", scalar}, {"aiv_mte2", copy_in}}};
}

Verdict measured(std::vector<CaseTiming> rows) {
  return {.status = Status::passed, .soc = "Ascend910B3", .speedup = 1, .timing = Timing{"profiler", std::move(rows)}};
}

TEST(MeasuredProfile, NamesOnlyWhatThePipesShow) {
  const CaseTiming on_every_cube{1, {50}, {50}, 20, {{"aic_mac", 0.9}, {"aic_mte2", 0.5}}};
  const std::vector<std::tuple<CaseTiming, std::string, std::string>> table{
      {row(500, 40, 0.02, 0.97, 0.03), "scalar", "scalar_loops"},
      {row(500, 1, 0.1, 0.05, 0.9), "mte2", "idle_cores"},
      {row(100, 40, 0.45, 0.05, 0.4), "vector", "no_overlap"},
      {row(100, 40, 0.1, 0.1, 0.95), "mte2", "small_tiles"},
      {row(52, 40, 0.1, 0.1, 0.95), "mte2", ""},
      {row(100, 40, 0.95, 0.1, 0.3), "vector", ""},
      {row(3, 1, 0.1, 0.9, 0.2), "launch", ""},
      {on_every_cube, "cube", ""}};
  for (const auto& [timing, bound, bottleneck] : table) {
    const MeasuredProfile profile = read_measured_profile(measured({timing}));
    EXPECT_EQ(std::pair(profile.bound, profile.bottleneck), std::pair(bound, bottleneck));
    EXPECT_EQ(profile.advice.size(), bottleneck.empty() ? 0 : 1);
  }
}

TEST(MeasuredProfile, PutsTheCommonestFirstAndOutlastsTheStore) {
  const Verdict verdict = parse_verdict(base::dump(
      to_json(measured({row(900, 40, 0, 0.9, 0, 1), row(100, 4, 0.1, 0, 0.9, 2), row(200, 8, 0.1, 0, 0.9, 3)}))));
  EXPECT_THAT(read_measured_profile(verdict).advice,
              ElementsAre("case 3: it runs on 8 of 40 cores; more blocks can make it up to 5.0 times as fast "
                          "(likewise 1 other case)",
                          HasSubstr("case 1: the scalar unit is busy for 90%")));
  EXPECT_THAT(describe_measured_profile(verdict),
              HasSubstr("case 2: 100.0 us, reference 50.0 us, 4 cores\n    aiv_vec_ratio 0.10, "));
}

TEST(MeasuredProfile, GivesNoAdviceWithoutPipeFigures) {
  const Verdict verdict = measured({{1, {50}, {500}}});
  EXPECT_EQ(describe_measured_profile_briefly(verdict), "");
  EXPECT_THAT(describe_measured_profile(verdict), HasSubstr("500.0 us, reference 50.0 us\n\nThe profiler gave no"));
}

}  // namespace
}  // namespace opsmith::sandbox::measured_profile_test
