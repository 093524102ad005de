#include <random>

#include "sandbox/cann/npu_smi.hpp"
#include "sandbox/cann/toolkit.hpp"
#include "sandbox/execution/run_on_device.hpp"
#include "sandbox/judge/timing.hpp"
#include "tests/support.hpp"

namespace opsmith::sandbox {
namespace {

using testing::FieldsAre;
using testing::IsEmpty;

constexpr std::string_view k910B = R"(
| npu-smi 24.1.0                   Version: 24.1.0                                               |
+---------------------------+---------------+----------------------------------------------------+
| NPU   Name                | Health        | Power(W)    Temp(C)           Hugepages-Usage(page)|
| Chip                      | Bus-Id        | AICore(%)   Memory-Usage(MB)  HBM-Usage(MB)        |
+===========================+===============+====================================================+
| 4     910B4               | OK            | 90.0        40                0    / 0             |
| 0                         | 0000:C1:00.0  | 0           0    / 0          26838/ 32768         |
| 5     910B4               | Alarm         | 90.0        40                0    / 0             |
| 0                         | 0000:01:00.0  | 0           0    / 0          2800 / 32768         |
| NPU     Chip              | Process id    | Process name             | Process memory(MB)      |
| 4       0                 | 1234          | python3                  | 24000                   |
| No running processes found in NPU 5                                                            |
)";

TEST(NpuSmi, Reads910B) {
  EXPECT_THAT(parse_npu_smi(k910B), ElementsAre(FieldsAre(4, "910B4", "OK", ElementsAre("python3 (pid 1234)")),
                                                FieldsAre(5, "910B4", "Alarm", IsEmpty())));
}

TEST(NpuSmi, ReadsA3WithTwoChipsACard) {
  EXPECT_THAT(parse_npu_smi(R"(
| 1     Ascend910           | OK            | 170.0       38                0    / 0             |
| 0     2                   | 0000:9D:00.0  | 0           0    / 0          3100 / 65536         |
| 1     Ascend910           | Warning       | -           37                0    / 0             |
| 1     3                   | 0000:9F:00.0  | 0           0    / 0          2900 / 65536         |
| 1       1                 | 77            | my job                   | 120        | 12         |
)"),
              ElementsAre(FieldsAre(2, "Ascend910", "OK", IsEmpty()),
                          FieldsAre(3, "Ascend910", "Warning", ElementsAre("my job (pid 77)"))));
}

TEST(NpuSmi, Reads310PWithLargeCardIds) {
  EXPECT_THAT(parse_npu_smi("| 1536    310P3   | OK       | NA     45    0 / 0 |\r\n| 0       6       | 0000:81:00.0 | "
                            "0   1800 / 21527 |\r\n"),
              ElementsAre(FieldsAre(6, "310P3", "OK", IsEmpty())));
}

TEST(NpuSmi, AnErrorOrDamagedTextInventsNoChip) {
  EXPECT_THAT(parse_npu_smi("dcmi module initialize failed. ret is -8005\n"), IsEmpty());
  std::mt19937 random(7);
  for (int trial = 0; trial < 300; ++trial) {
    std::string text(k910B);
    for (int edit = 0; edit < 10; ++edit)
      text.replace(random() % text.size(), random() % 4, random() % 12, "9| x"[random() % 4]);
    EXPECT_LE(parse_npu_smi(text).size(), 2);
  }
}

TEST(Socs, MapToArchitectures) {
  EXPECT_EQ(architecture_of("Ascend910B4-1"), "dav-2201");
  EXPECT_EQ(architecture_of("Ascend910_9391"), "dav-2201");
  EXPECT_EQ(architecture_of("Ascend310P3"), "dav-2002");
  EXPECT_THAT(error_of([] { architecture_of("Ascend910B"); }), HasSubstr("--soc"));  // With no digit, an older chip.
}

CaseMeasurements samples(double microseconds, double outside_total = 100'000) {
  return {std::vector(10, microseconds), std::vector(10, microseconds + 50), outside_total};
}

Verdict timed(const Samples& reference, const Samples& candidate) {
  Verdict verdict;
  if (const auto reason = add_timing(reference, candidate, verdict)) verdict.notes.push_back(*reason);
  return verdict;
}

TEST(Timing, TheSpeedUpIsTheGeometricMeanOfMedians) {
  CaseMeasurements with_outlier = samples(10);
  with_outlier.profiler[3] = 5000;
  const Verdict verdict = timed({{0, samples(80)}, {1, samples(10)}}, {{0, with_outlier}, {1, samples(20)}});
  EXPECT_DOUBLE_EQ(verdict.speedup.value(), 2);
  EXPECT_EQ(verdict.timing->method, "profiler");
}

TEST(Timing, OneMissingProfileMovesBothSidesToEvents) {
  CaseMeasurements unprofiled = samples(50);
  unprofiled.profiler.clear();
  const Verdict verdict = timed({{0, samples(150)}}, {{0, unprofiled}});
  EXPECT_EQ(verdict.timing->method, "events");
  EXPECT_DOUBLE_EQ(verdict.speedup.value(), 2);
}

TEST(Timing, NumbersThatTheOutsideClockContradictsGiveNoSpeedUp) {
  for (const CaseMeasurements& doubtful : {samples(1, 5'000'000), samples(50'000, 100'000)}) {
    const Verdict verdict = timed({{0, samples(100)}}, {{0, doubtful}});
    EXPECT_FALSE(verdict.speedup);
    EXPECT_THAT(verdict.notes, ElementsAre(HasSubstr("a clock outside it")));
  }
  EXPECT_FALSE(timed({{0, samples(100)}, {1, samples(100)}}, {{0, samples(1)}}).speedup);
}

class FakeCards : public Backend {
 public:
  std::string name() const override { return "fake"; }
  std::string soc() const override { return "Ascend910B2"; }
  bool has_real_cards() const override { return true; }
  void build(const Candidate&, const fs::path&, const std::stop_token&) override {}
  Outcome run_worker(int, const std::string&, const std::vector<std::string>&, Access, std::chrono::seconds,
                     const std::stop_token&) override {
    return {};
  }
  std::optional<std::string> check_device_health(int, const std::stop_token&) override { return health_problem; }
  std::vector<std::string> find_foreign_processes(int, const std::stop_token&) override { return foreign_processes; }
  fs::path headers() const override { return {}; }

  std::optional<std::string> health_problem;
  std::vector<std::string> foreign_processes;
};

TEST(Health, WorkThatSpoilsThreeCardsIsNotGivenAFourth) {
  FakeCards backend;
  backend.health_problem = "ill";
  std::vector<std::shared_ptr<Lease>> leases;
  const auto next_card = [&](const std::stop_token&) {
    return leases.emplace_back(std::make_shared<Lease>(static_cast<int>(leases.size())));
  };
  run_on_device(backend, next_card, {},
                [](int device) { return device < 2 ? DeviceSymptom::never_started : DeviceSymptom::fault; });
  ASSERT_EQ(leases.size(), 5);
  EXPECT_EQ(leases.back()->health_problem(), "ill");
}

TEST(Health, OnAHealthyCardOnlyAFalseStartIsRepeatedAndOthersMemoryIsNobodysFault) {
  FakeCards backend;
  const auto runs_of = [&](DeviceSymptom sign) {
    int runs = 0;
    run_on_device(
        backend, [](const std::stop_token&) { return std::make_shared<Lease>(0); }, {},
        [&](int) {
          ++runs;
          return sign;
        });
    return runs;
  };
  EXPECT_EQ(runs_of(DeviceSymptom::fault), 1);
  EXPECT_EQ(runs_of(DeviceSymptom::never_started), 3);
  EXPECT_EQ(runs_of(symptom_of_error("NPU out of memory. Tried to allocate")), 1);
  backend.foreign_processes = {"vllm"};
  EXPECT_THAT(error_of([&] { runs_of(symptom_of_error("NPU out of memory.")); }), HasSubstr("in use by vllm"));
}

TEST(Health, OnlyALostHeartbeatOrMemoryFaultCondemnsACardUnexamined) {
  EXPECT_EQ(symptom_of_error("failed, error code is 507054"), DeviceSymptom::hardware);
  EXPECT_EQ(symptom_of_error("failed, error code is 507035, length 507010"), DeviceSymptom::fault);
}

}  // namespace
}  // namespace opsmith::sandbox
