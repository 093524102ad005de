#include "sandbox/jail/tree_copy.hpp"

#include "tests/support.hpp"

namespace opsmith::sandbox {
namespace {

class TreeCopies : public InFolder {
 protected:
  fs::path copy_of(const fs::path& name) const { return at("copies") / at(name).relative_path(); }
  TreeCopy copy(const std::vector<fs::path>& paths) const {
    fs::create_directories(at("copies"));
    TreeCopy made(at("copies"), TreeCopy::Content::software, {at("conda/keys")});
    made.add(paths);
    return made;
  }
};

TEST_F(TreeCopies, FollowTheOriginalsAndLeaveThemAsTheyAre) {
  for (const char* name : {"conda-meta/a", "lib/a.py", "lib/gone.py", "lib/anyones", "keys", "envs/a/x", "envs/b/x"})
    base::write_file(at("conda") / name, "1");
  const std::string script = "#!" + at("conda/bin/python").native() + "\n";
  base::write_file(at("conda/bin/pip"), script);
  fs::permissions(at("conda/lib/anyones"), fs::perms::all);
  fs::create_symlink(at("conda/lib/a.py"), at("conda/link"));
  fs::create_directory_symlink("conda", at("latest"));
  copy({at("latest")});
  fs::remove(at("conda/lib/gone.py"));
  base::write_atomically(at("conda/lib/a.py"), "22");

  const TreeCopy made = copy({at("latest"), at("conda/envs/a")});
  EXPECT_EQ(base::read_file(copy_of("latest/link")), "22");
  EXPECT_EQ(fs::canonical(copy_of("latest/link")), copy_of("conda/lib/a.py"));
  EXPECT_EQ(base::read_file(copy_of("conda/bin/pip")), "#!" + copy_of("conda/bin/python").native() + "\n");
  EXPECT_EQ(base::read_file(at("conda/bin/pip")), script);
  EXPECT_EQ(fs::status(copy_of("conda/lib/anyones")).permissions(), fs::perms(0755));
  EXPECT_EQ(fs::status(at("conda/lib/anyones")).permissions(), fs::perms::all);
  EXPECT_TRUE(fs::exists(copy_of("conda/envs/a/x")));
  for (const char* name : {"conda/lib/gone.py", "conda/keys", "conda/envs/b"})
    EXPECT_FALSE(fs::exists(copy_of(name)) || made.has(at(name))) << name;
}

TEST_F(TreeCopies, AreNamedInPlaceOfWholePathsOnly) {
  base::write_file(at("conda/a"), "");
  const TreeCopy made = copy({at("conda")});
  const std::string from = at("conda");
  const std::string to = copy_of("conda");
  EXPECT_EQ(made.translate("-I" + from + "/include /usr/bin:" + from), "-I" + to + "/include /usr/bin:" + to);
  for (const std::string& other : {from + "2/bin", "/mnt" + from, to}) EXPECT_EQ(made.translate(other), other);
}

}  // namespace
}  // namespace opsmith::sandbox
