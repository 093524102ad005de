#include "agents/loop/tool.hpp"
#include "tests/support.hpp"

namespace opsmith::agents {
namespace {

class Tools : public InFolder {
 protected:
  /// The result's text, after "error: " if it is one.
  std::string call(const char* name, const Json& input) const {
    const Toolbox tools(
        {bash_tool(), read_tool(), write_tool(), edit_tool(), glob_tool(), grep_tool(), skill_tool(at("skills"))});
    const Json result = tools.answer({{"id", "t"}, {"name", name}, {"input", input}});
    return (result.contains("is_error") ? "error: " : "") + result["content"].get<std::string>();
  }
};

TEST_F(Tools, WriteEditAndRead) {
  const std::string file = at("new/a.txt");
  call("Write", {{"file_path", file}, {"content", "one\ntwo\ntwo\n"}});
  EXPECT_THAT(call("Edit", {{"file_path", file}, {"old_string", "two"}, {"new_string", "2"}}),
              HasSubstr("error: old_string occurs more than once"));
  EXPECT_THAT(call("Edit", {{"file_path", file}, {"old_string", "six"}, {"new_string", "6"}}),
              HasSubstr("error: old_string does not occur"));
  call("Edit", {{"file_path", file}, {"old_string", "two"}, {"new_string", "2"}, {"replace_all", true}});
  EXPECT_EQ(call("Read", {{"file_path", file}}), "1\tone\n2\t2\n3\t2\n");
  EXPECT_EQ(call("Read", {{"file_path", file}, {"offset", 2}, {"limit", 1}}), "2\t2\n(1 more lines)");
}

TEST_F(Tools, BadCallsAreErrorsThatChangeNothing) {
  base::write_file(at("a"), "kept");
  EXPECT_THAT(call("Write", {{"file_path", at("a")}}), HasSubstr("error: Write needs `content`"));
  EXPECT_THAT(call("Write", {{"file_path", at("a")}, {"content", 3}}), HasSubstr("must be of type string"));
  EXPECT_EQ(call("Teleport", Json::object()), "error: There is no tool named Teleport.");
  EXPECT_EQ(base::read_file(at("a")), "kept");
}

TEST_F(Tools, BashReportsFailuresAndOutlastsNothing) {
  EXPECT_EQ(call("Bash", {{"command", "echo no; exit 3"}}), "error: Exit code 3\nno");
  EXPECT_THAT(call("Bash", {{"command", "sleep 300"}, {"timeout", 50}}), HasSubstr("ran out of time"));
  EXPECT_EQ(call("Bash", {{"command", "printf '\\xff'"}}), "\ufffd");
  EXPECT_EQ(call("Bash", {{"command", "printf 'a\\0b'; false"}}), "error: Exit code 1\na\ufffdb");
  EXPECT_THAT(call("Bash", {{"command", std::string("echo a\0b", 8)}}), HasSubstr("error: The command holds a NUL"));
  EXPECT_THAT(call("Bash", {{"command", "seq 1000000"}}), HasSubstr("bytes left out"));
}

TEST_F(Tools, GlobAndGrep) {
  base::write_file(at("k/a.cpp"), "Add\nMuls\n");
  base::write_file(at("k/sub/b.h"), "muls\n");
  base::write_file(at("c.py"), "Muls\n");
  const std::string a = at("k/a.cpp");
  const std::string b = at("k/sub/b.h");
  EXPECT_EQ(call("Glob", {{"pattern", "**/*.{cpp,h}"}, {"path", folder()}}), a + "\n" + b);
  EXPECT_EQ(call("Glob", {{"pattern", at("k/*")}}), a);
  EXPECT_EQ(call("Grep", {{"pattern", "Mul."}, {"path", at("k")}, {"output_mode", "content"}}), a + ":2:Muls");
  EXPECT_EQ(call("Grep", {{"pattern", "MULS"}, {"path", folder()}, {"glob", "*.h"}, {"-i", true}}), b);
  EXPECT_THAT(call("Grep", {{"pattern", "("}}), HasSubstr("error: The pattern is not valid"));
}

TEST_F(Tools, SkillsAreListedAndLoaded) {
  base::write_file(at("skills/tiling/SKILL.md"),
                   "---\r\nname: tiling\r\ndescription: >\r\n  How to\r\n  tile\r\n---\r\nBody");
  EXPECT_THAT(skill_tool(at("skills")).description, HasSubstr("- tiling: How to tile"));
  EXPECT_THAT(call("Skill", {{"skill", "tiling"}}), testing::EndsWith("tiling\n\nBody"));
}

}  // namespace
}  // namespace opsmith::agents
