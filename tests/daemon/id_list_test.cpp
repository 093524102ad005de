#include "daemon/campaign/id_list.hpp"

#include <random>
#include <set>

#include "tests/support.hpp"

namespace opsmith::daemon {
namespace {

TEST(Ids, ReadsWhatPeopleType) {
  for (const auto& [typed, meant] : std::vector<std::pair<const char*, const char*>>{{"1-3,5", "1-3,5"},
                                                                                     {"3, 7", "3,7"},
                                                                                     {"2,4,", "2,4"},
                                                                                     {"03", "3"},
                                                                                     {"010", "10"},
                                                                                     {"0", "0"},
                                                                                     {"3，7", "3,7"},
                                                                                     {"3、7", "3,7"},
                                                                                     {"１２", "12"},
                                                                                     {"3 7", "3,7"},
                                                                                     {"1 - 3", "1-3"},
                                                                                     {"1–3", "1-3"},
                                                                                     {"7,3,3", "3,7"},
                                                                                     {"0,,1\r", "0-1"}}) {
    EXPECT_EQ(IdList::parse(typed, "--ids").to_string(), meant) << typed;
  }
  EXPECT_EQ(IdList::parse("1-999999999", "--ids").size(), 999'999'999);
}

TEST(Ids, NamesTheFlagAndTheFix) {
  EXPECT_EQ(error_of([] { IdList::parse("5-1", "--range"); }), "--range: 5-1 runs backwards; write 1-5");
  for (const char* typed : {"", ",", "banana", "-1", "1-", "1-2-3", "1.5", "99999999999", "0x10"}) {
    EXPECT_THAT(error_of([&] { IdList::parse(typed, "--ids"); }), testing::StartsWith("--ids")) << typed;
  }
}

TEST(Ids, AgreesWithASet) {
  std::mt19937 random(6);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  for (int trial = 0; trial < 500; ++trial) {
    std::set<int> expected;
    std::string typed;
    for (int item = below(6); item >= 0; --item) {
      const int first = below(40);
      const int last = first + below(5);
      typed += std::to_string(first) + "-" + std::to_string(last) + ",";
      for (int id = first; id <= last; ++id) expected.insert(id);
    }
    const IdList list = IdList::parse(typed, "--ids");
    ASSERT_EQ(list.expand(), std::vector(expected.begin(), expected.end())) << typed;

    std::vector<int> removed;
    for (int id = below(5); id < 50; id += 1 + below(4)) removed.push_back(id);
    for (const int id : removed) expected.erase(id);
    ASSERT_EQ(list.without(removed).expand(), std::vector(expected.begin(), expected.end())) << typed;
  }
}

}  // namespace
}  // namespace opsmith::daemon
