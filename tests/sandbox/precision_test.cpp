#include "sandbox/compare/precision.hpp"

#include <cmath>
#include <random>

#include "sandbox/compare/dtypes.hpp"
#include "sandbox/compare/ties.hpp"
#include "tests/support.hpp"

namespace opsmith::sandbox {
namespace {

using Floats = std::vector<float>;

template <typename T>
std::string mismatch(const Rule& rule, const TensorSpec& spec, const std::vector<T>& actual,
                     const std::vector<T>& expected) {
  return compare(rule, {spec, std::as_bytes(std::span(actual))}, {spec, std::as_bytes(std::span(expected))})
      .mismatch.value_or("");
}

template <typename T>
std::string mismatch(const std::string& dtype, const std::vector<T>& actual, const std::vector<T>& expected,
                     bool quantised = false, Precision precision = Precision::standard) {
  return mismatch({precision, {}, quantised}, {dtype, {static_cast<int64_t>(expected.size())}}, actual, expected);
}

std::string mismatch(const Floats& actual, const Floats& expected) {
  return mismatch("float32", actual, expected);
}

Floats with_first(Floats values, size_t count, float value) {
  std::fill_n(values.begin(), count, value);
  return values;
}

TEST(Precision, OnePercentMayMissButNoneByMuch) {
  const Floats ones(1000, 1.0F);
  EXPECT_EQ(mismatch(Floats(1000, 1.0009F), ones), "");
  EXPECT_NE(mismatch(Floats(1000, 1.0011F), ones), "");
  EXPECT_EQ(mismatch(with_first(ones, 10, 1.009F), ones), "");
  EXPECT_THAT(mismatch(with_first(ones, 11, 1.009F), ones), HasSubstr("11 of 1000 elements"));
  EXPECT_THAT(mismatch(with_first(ones, 1, 1.011F), ones), HasSubstr("1 of 1000 elements"));
}

TEST(Precision, ZerosDoNotPassForTinyOutputs) {
  EXPECT_NE(mismatch(Floats(100, 0.0F), Floats(100, 4e-6F)), "");
  EXPECT_EQ(mismatch(Floats(100, 1e-6F), Floats(100, 0.0F)), "");
}

TEST(Precision, NanAndInfMustStandInTheSamePlaces) {
  EXPECT_EQ(mismatch({-NAN, INFINITY, 1.0001F}, {NAN, INFINITY, 1}), "");
  const Floats ones(1000, 1.0F);
  EXPECT_THAT(mismatch(with_first(ones, 1, NAN), ones), HasSubstr("NaN or Inf differs in 1 place"));
  EXPECT_NE(mismatch(ones, with_first(ones, 1, NAN)), "");
  EXPECT_NE(mismatch({-INFINITY}, {INFINITY}), "");
}

TEST(Precision, OneSubnormalStepIsNoError) {
  using Bits = std::vector<uint16_t>;
  EXPECT_EQ(mismatch("float16", Bits{4, 2}, Bits{3, 3}), "");
  EXPECT_NE(mismatch("float16", Bits{5, 3}, Bits{3, 3}), "");
}

TEST(Precision, SmallFloatsAreDecodedExactly) {
  const auto decode = [](const char* dtype, uint16_t bits) {
    double value = 0;
    find_float_type(dtype)->widen(reinterpret_cast<const std::byte*>(&bits), 1, &value);
    return value;
  };
  EXPECT_EQ(decode("float16", 0x7BFF), 65504);
  EXPECT_EQ(decode("float16", 0x8001), -0x1p-24);
  EXPECT_EQ(decode("float16", 0xFC00), -INFINITY);
  EXPECT_EQ(decode("bfloat16", 0x4049), 3.140625);
  EXPECT_EQ(decode("float8_e4m3fn", 0x7E), 448);
  EXPECT_TRUE(std::isnan(decode("float8_e4m3fn", 0x7F)));
  EXPECT_EQ(decode("float8_e5m2", 0x7B), 57344);
}

TEST(Precision, IntegersAreExactUnlessQuantised) {
  using Longs = std::vector<int64_t>;
  using Chars = std::vector<int8_t>;
  EXPECT_THAT(mismatch("int64", Longs{(1LL << 60) + 1}, Longs{1LL << 60}, true), HasSubstr("got 1152921504606846977"));
  EXPECT_EQ(mismatch("int8", Chars{-1, 60}, Chars{0, 59}, true), "");
  EXPECT_NE(mismatch("int8", Chars{0, 0, 0}, Chars{-1, 0, 1}, true), "");
  EXPECT_NE(mismatch("int8", Chars{-1, 60}, Chars{0, 59}, false), "");
  EXPECT_NE(mismatch("int8", Chars{-128, 0}, Chars{127, 0}, true), "");
  EXPECT_NE(mismatch("bool", Chars{1}, Chars{0}, true), "");
}

TEST(Precision, FindsOneWrongElementAnywhere) {
  std::mt19937 random(2);
  std::normal_distribution<float> normal;
  for (int trial = 0; trial < 100; ++trial) {
    Floats expected(1 + random() % 7000);
    for (float& value : expected) value = normal(random);
    Floats actual = expected;
    const size_t wrong = random() % actual.size();
    actual[wrong] += 0.5F;
    EXPECT_THAT(mismatch(actual, expected), HasSubstr("at [" + std::to_string(wrong) + "] got"));
  }
}

// The rule as the manual states it, with no short cuts.
bool passes_by_the_book(const FloatType& type, const Numbers& xs, const Numbers& ys) {
  double squares = 0;
  double largest = 0;
  for (size_t i = 0; i < ys.size(); ++i) {
    squares += ys.at(i) * ys.at(i);
    largest = std::max(largest, std::abs(ys.at(i)));
  }
  const double scale = squares == 0 ? 1 : std::min(1.0, std::sqrt(squares / static_cast<double>(ys.size())));
  const double step = std::max(std::exp2(std::floor(std::log2(largest)) - type.mantissa_bits), type.smallest_step);
  size_t misses = 0;
  for (size_t i = 0; i < ys.size(); ++i) {
    const double error = std::abs(xs.at(i) - ys.at(i));
    if (error > std::max({scale * type.cap, 32 * step, type.old_threshold * std::abs(ys.at(i))})) return false;
    if (error > scale * type.atol + type.rtol * std::abs(ys.at(i)) && error > type.smallest_step) ++misses;
  }
  return 100 * misses <= ys.size();
}

template <typename Bits>
void expect_agreement_with_the_book(const char* dtype, Bits highest_start, Bits spread, unsigned far) {
  std::mt19937 random(5);
  int passes = 0;
  for (int trial = 0; trial < 120; ++trial) {
    std::vector<Bits> expected(1 + random() % 9000);
    const Bits start = random() % highest_start;
    for (Bits& bits : expected) bits = start + random() % spread;
    std::vector<Bits> actual = expected;
    const unsigned distance = 1 + random() % far;
    for (Bits& bits : actual) bits += random() % 200 <= static_cast<unsigned>(trial % 5) ? distance : 0;
    const bool passed = mismatch(dtype, actual, expected).empty();
    EXPECT_EQ(passed, passes_by_the_book(*find_float_type(dtype), {dtype, std::as_bytes(std::span(actual))},
                                         {dtype, std::as_bytes(std::span(expected))}))
        << dtype << ", trial " << trial;
    passes += passed ? 1 : 0;
  }
  EXPECT_TRUE(passes > 10 && passes < 110) << dtype << ": " << passes;
}

TEST(Precision, TheQuickPassAgreesWithTheRuleAtEveryScale) {
  expect_agreement_with_the_book<uint16_t>("float16", 0x6000, 0x1000, 40);
  expect_agreement_with_the_book<uint16_t>("bfloat16", 0x7000, 0x200, 40);
  expect_agreement_with_the_book<uint32_t>("float32", 0x7000'0000, 0x200'0000, 40'000);
}

TEST(Precision, SaysWhereTheWrongElementsCluster) {
  const auto where = [](const std::function<bool(int)>& is_wrong) {
    Floats actual(8000, 1.0F);
    for (int i = 0; i < 8000; ++i) actual[i] = is_wrong(i) ? 0.0F : 1.0F;
    return mismatch({}, {"float32", {8, 1000}}, actual, Floats(8000, 1.0F));
  };
  EXPECT_THAT(
      where([](int i) { return i >= 7996; }),
      HasSubstr("4 of 8000 elements are wrong, in the tail: all among the last 4; at [7, 996] got 0, expected 1"));
  EXPECT_THAT(where([](int i) { return i % 1000 >= 992; }),
              HasSubstr("at the end of every row, in its last 8 of 1000"));
  EXPECT_THAT(where([](int i) { return i % 1000 < 3 && i > 999; }), HasSubstr("at the start of 7 of the 8 rows"));
  EXPECT_THAT(where([](int i) { return i >= 2048 && i < 3072; }),
              HasSubstr("in one block of 1024 elements, from [2, 48] to [3, 71]"));
  EXPECT_THAT(where([](int i) { return i % 256 >= 248; }), HasSubstr("runs of up to 8 that start every 256 elements"));
  EXPECT_THAT(where([](int /*i*/) { return true; }), HasSubstr("throughout"));
  EXPECT_THAT(where([](int i) { return i * i % 97 == 4; }), HasSubstr("scattered"));
}

TEST(Precision, AWorkloadSetsItsOwnTolerances) {
  const Floats ones(100, 1.0F);
  const auto with = [&](const Tolerance& tolerance, const Floats& actual) {
    return mismatch({Precision::standard, tolerance}, {"float32", {100}}, actual, ones);
  };
  EXPECT_EQ(with({.atol = 0.1}, Floats(100, 1.05F)), "");
  EXPECT_NE(with({.atol = 0.1, .cap = 0.01}, Floats(100, 1.05F)), "");
  EXPECT_NE(with({.atol = 0, .rtol = 1e-5}, Floats(100, 1.0005F)), "");
  EXPECT_NE(with({.matched_ratio = 1}, with_first(ones, 1, 1.009F)), "");
  EXPECT_EQ(with({.matched_ratio = 0.5}, with_first(ones, 50, 1.009F)), "");
}

TEST(Precision, TheDriftOfALongSumIsNotOverTheCap) {
  const Floats sums = with_first(Floats(1000, 7780.08F), 1, 1);
  EXPECT_EQ(mismatch(with_first(Floats(1000, 7780.04F), 1, 1), sums), "");
  EXPECT_NE(mismatch(with_first(sums, 1, 1.04F), sums), "");
  EXPECT_NE(mismatch(with_first(Floats(1000, 7782), 1, 1), sums), "");
}

TEST(Precision, NpuKernelbenchsRuleKeepsItsBlindSpots) {
  using Longs = std::vector<int64_t>;
  const auto by_it = [](const char* dtype, const auto& actual, const auto& expected) {
    return mismatch(dtype, actual, expected, false, Precision::npu_kernelbench);
  };
  EXPECT_EQ(by_it("float32", Floats(100, 1e-9F), Floats(100, 4e-6F)), "");
  EXPECT_THAT(by_it("float32", Floats(100, 0.0F), Floats(100, 4e-6F)), HasSubstr("all zeros"));
  EXPECT_THAT(by_it("float32", Floats{NAN}, Floats{NAN}), HasSubstr("no NaN or Inf on either side"));
  EXPECT_NE(by_it("float32", with_first(Floats(1000, 1.0F), 1, 1.011F), Floats(1000, 1.0F)), "");
  EXPECT_EQ(by_it("int64", Longs{1010}, Longs{1000}), "");
  EXPECT_NE(by_it("int64", Longs{1011}, Longs{1000}), "");
  const Floats masked{-INFINITY, 1};
  EXPECT_NE(by_it("float32", masked, masked), "");
  EXPECT_EQ(mismatch({Precision::npu_kernelbench, {.allow_negative_inf = true}}, {"float32", {2}}, masked, masked), "");
}

TEST(Precision, TheOldVerifiersRuleIsOnRelativeErrors) {
  const auto by_it = [](const char* dtype, const auto& actual, const auto& expected) {
    return mismatch(dtype, actual, expected, false, Precision::old_verifier);
  };
  const Floats ones(1000, 1.0F);
  EXPECT_EQ(by_it("float32", Floats(1000, 1.0001F), ones), "");
  EXPECT_THAT(by_it("float32", Floats(1000, 1.0002F), ones), HasSubstr("the mean relative error is 0.0002"));
  EXPECT_EQ(by_it("float32", with_first(ones, 1, 1.0012F), ones), "");
  EXPECT_NE(by_it("float32", with_first(ones, 1, 1.0013F), ones), "");
  EXPECT_EQ(by_it("float32", Floats{1e-7F, NAN}, Floats{0, NAN}), "");
  EXPECT_NE(by_it("float32", Floats{2e-7F}, Floats{0}), "");
  EXPECT_EQ(by_it("int16", std::vector<int16_t>{1}, std::vector<int16_t>{0}), "");
  EXPECT_NE(by_it("int32", std::vector<int32_t>{1}, std::vector<int32_t>{0}), "");
  const std::vector<uint16_t> one_as_half{0x3C00};
  EXPECT_FALSE(compare({Precision::old_verifier}, {{"float32", {1}}, std::as_bytes(std::span(ones).first(1))},
                       {{"float16", {1}}, std::as_bytes(std::span(one_as_half))})
                   .mismatch);
}

TEST(Ties, AnyOrderOfEqualKeysIsRightAndNothingElseIs) {
  using Longs = std::vector<int64_t>;
  const Floats keys{5, 9, 5, 9, 1};
  const Longs expected{1, 3, 0};
  const auto is_right = [&](const Longs& indices, bool ordered = true) {
    const Bytes bytes = std::as_bytes(std::span(indices));
    std::vector<std::byte> actual(bytes.begin(), bytes.end());
    settle_ties({0, -1, "float32", 5, 3, 1, ordered}, std::as_bytes(std::span(keys)),
                {"int64", &actual, std::as_bytes(std::span(expected))}, {});
    return std::ranges::equal(actual, std::as_bytes(std::span(expected)));
  };
  EXPECT_TRUE(is_right({3, 1, 2}));
  EXPECT_FALSE(is_right({1, 1, 0}));
  EXPECT_FALSE(is_right({1, 3, 4}));
  EXPECT_FALSE(is_right({1, 3, 5}));
  EXPECT_FALSE(is_right({1, 3, -1}));
  EXPECT_FALSE(is_right({2, 3, 1}));
  EXPECT_TRUE(is_right({2, 3, 1}, false));
  EXPECT_FALSE(is_right({2, 0, 1}, false));
}

TEST(Precision, ACandidateMayBeTwiceAsFarFromFloat64AsTheReference) {
  const auto accurate = [](const Floats& actual, const Floats& expected = {10.1F, 20.0F}) {
    const std::vector<double> exact{10, 20};
    return as_accurate_as_reference({"float32", {2}}, std::as_bytes(std::span(actual)),
                                    std::as_bytes(std::span(expected)), std::as_bytes(std::span(exact)));
  };
  EXPECT_TRUE(accurate({9.85F, 20.0F}));
  EXPECT_FALSE(accurate({9.75F, 20.0F}));
  EXPECT_FALSE(accurate({9.81F, 20.19F}));
  EXPECT_FALSE(accurate({10.0F, NAN}));
  EXPECT_FALSE(accurate({0.0F, 0.0F}, {-7.0F, 3.0F}));  // A reference with nothing in common with its float64 form.
}

}  // namespace
}  // namespace opsmith::sandbox
