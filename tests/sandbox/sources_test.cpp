#include <atomic>
#include <thread>

#include "base/error.hpp"
#include "sandbox/candidates/layout.hpp"
#include "sandbox/execution/cache.hpp"
#include "tests/support.hpp"

namespace opsmith::sandbox {
namespace {

using testing::Key;
using Sources = InFolder;

TEST_F(Sources, BuildProductsAndStrayFilesAreLeftBehind) {
  for (const char* name : {"model_new_ascendc.py", "helper.py", "kernel/a.cpp", "kernel/sub/b.h", "kernel/_ext.so",
                           "kernel/build/c.cpp"}) {
    base::write_file(at(name), "x");
  }
  EXPECT_THAT(read_candidate(folder()),
              ElementsAre(Key("kernel/a.cpp"), Key("kernel/sub/b.h"), Key("model_new_ascendc.py")));
}

TEST_F(Sources, LinksAndHugeFilesAreRefusedByName) {
  base::write_file(at("kernel/a.cpp"), "");
  fs::create_symlink(at("kernel/a.cpp"), at("kernel/link.h"));
  EXPECT_THAT(error_of([&] { read_candidate(folder()); }),
              HasSubstr("kernel/link.h is, or lies behind, a symbolic link"));
  fs::remove(at("kernel/link.h"));
  fs::resize_file(at("kernel/a.cpp"), 100 * base::kGiB);
  EXPECT_THAT(error_of([&] { read_candidate(folder()); }), HasSubstr("kernel/a.cpp is larger than the limit"));
}

TEST(CompileUnits, AUnitHoldsWhatItIncludesAndNoMore) {
  Candidate candidate{{"kernel/pybind11.cpp", "#include \"tiling.h\""},
                      {"kernel/tiling.h", "# include <sub/types.h>"},
                      {"kernel/sub/types.h", "#include \"../tiling.h\""},
                      {"kernel/maths.h", ""}};
  EXPECT_THAT(files_of_unit(candidate, "kernel/pybind11.cpp"),
              ElementsAre(Key("kernel/pybind11.cpp"), Key("kernel/sub/types.h"), Key("kernel/tiling.h")));
  candidate["kernel/tiling.h"] = "#include CHOSEN_HEADER";
  EXPECT_EQ(files_of_unit(candidate, "kernel/pybind11.cpp"), candidate);
}

TEST(CompileUnits, TheModuleNameIsNotTakenFromAComment) {
  const Layout layout = read_layout(
      {{"kernel/pybind11.cpp", "// PYBIND11_MODULE(_old, m)\nPYBIND11_MODULE( _new , m) {}"}, {"kernel/a.cpp", ""}});
  EXPECT_EQ(layout.module, "_new");
  EXPECT_THAT(layout.kernels, ElementsAre("kernel/a.cpp"));
}

using Caches = InFolder;

TEST_F(Caches, ManyWhoWantOneEntryMakeItOnce) {
  const Cache cache(folder(), base::kMiB);
  std::atomic<int> made = 0;
  std::vector<std::jthread> users(8);
  for (std::jthread& user : users) {
    user = std::jthread([&] {
      const Cache::Entry entry =
          cache.get("key", {}, [&](const fs::path& to) { base::write_file(to / "file", std::to_string(++made)); });
      EXPECT_EQ(base::read_file(entry.path / "file"), "1");
    });
  }
  users.clear();
  EXPECT_EQ(made, 1);
}

TEST_F(Caches, AFailureIsNotKept) {
  const Cache cache(folder(), base::kMiB);
  EXPECT_THROW(cache.get("key", {}, [](const fs::path&) { throw base::Error("no"); }), base::Error);
  EXPECT_FALSE(fs::exists(at("key")));
}

TEST_F(Caches, EvictsTheOldestThatNobodyHolds) {
  const Cache cache(folder(), 250);
  const auto fill = [](const fs::path& to) { base::write_file(to / "file", std::string(100, 'x')); };
  const Cache::Entry held = cache.get("aaa", {}, fill);
  cache.get("bbb", {}, fill);
  cache.get("ccc", {}, fill);
  EXPECT_TRUE(fs::exists(at("aaa/file")));
  EXPECT_FALSE(fs::exists(at("bbb")));
  EXPECT_TRUE(fs::exists(at("ccc/file")));
}

}  // namespace
}  // namespace opsmith::sandbox
