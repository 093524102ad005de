#include "sandbox/judge/compare.hpp"

#include <cmath>
#include <random>

#include "sandbox/judge/dtypes.hpp"
#include "tests/support.hpp"

namespace opsmith::sandbox {
namespace {

using Floats = std::vector<float>;

template <typename T>
std::string mismatch(const std::string& dtype, const std::vector<T>& actual, const std::vector<T>& expected,
                     bool quantised = false) {
  return find_mismatch({dtype, {static_cast<int64_t>(expected.size())}}, std::as_bytes(std::span(actual)),
                       std::as_bytes(std::span(expected)), quantised)
      .value_or("");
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

TEST(Precision, NamesAWrongTail) {
  Floats actual(100, 1.0F);
  std::fill(actual.end() - 4, actual.end(), 0.0F);
  EXPECT_THAT(mismatch(actual, Floats(100, 1.0F)), HasSubstr("all among the last 4"));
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
