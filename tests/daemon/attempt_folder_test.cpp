#include "daemon/store/attempt_folder.hpp"

#include "tests/support.hpp"

namespace opsmith::daemon {
namespace {

using AttemptFolders = InFolder;

TEST_F(AttemptFolders, AKillAtAnyStepOfAMoveLosesNoWork) {
  struct Left {
    const char* whole;
    const char* part;
    bool has_link;
  };
  const fs::path in_store = at("store/a.1");
  for (const fs::path& at_work : {at("away/a.1"), at("elsewhere/a.1"), in_store}) {
    for (const auto& [whole, part, has_link] :
         {Left{"store/a.1.partial", "", false}, Left{"store/a.1.partial", "", true},
          Left{"store/a.1.partial", "away/a.1.copy", true}, Left{"away/a.1", "store/a.1.partial", true},
          Left{"away/a.1", "store/a.1.partial.copy", true}, Left{"store/a.1", "away/a.1", false}}) {
      SCOPED_TRACE(testing::Message() << at_work << " " << whole << " " << part << " " << has_link);
      for (const char* place : {"store", "away", "elsewhere"}) base::remove_tree(at(place));
      base::write_file(at(whole) / "kernel.cpp", "work");
      if (*part != '\0') fs::create_directories(at(part));
      fs::create_directories(in_store.parent_path());
      if (has_link) fs::create_directory_symlink(at("away/a.1"), in_store);
      {
        const AttemptFolder folder(in_store, at_work);
        EXPECT_EQ(base::read_file(folder.path() / "kernel.cpp"), "work");
      }
      EXPECT_FALSE(fs::is_symlink(in_store));
      EXPECT_EQ(base::read_file(in_store / "kernel.cpp"), "work");
    }
  }
}

}  // namespace
}  // namespace opsmith::daemon
