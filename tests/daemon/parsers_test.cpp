#include "tests/fuzz/parsers.hpp"

#include <random>

#include "tests/support.hpp"

namespace opsmith::fuzz {
namespace {

TEST(Parsers, HoldForSeededMutationsOfASample) {
  for (const Target& target : kTargets) {
    std::mt19937 random(1);
    for (int round = 0; round < 3000; ++round) {
      std::string input = target.sample;
      for (size_t edits = random() % 6; edits > 0 && !input.empty(); --edits) {
        const std::string piece = random() % 4 == 0 ? std::string(1, static_cast<char>(random()))
                                                    : input.substr(random() % input.size(), random() % 12);
        const size_t at = random() % input.size();
        input.replace(at, random() % 8, piece);
      }
      ASSERT_TRUE(target.holds(input)) << target.name << ": " << input;
    }
  }
}

}  // namespace
}  // namespace opsmith::fuzz
