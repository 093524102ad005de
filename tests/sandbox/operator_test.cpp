#include "sandbox/operators/operator.hpp"

#include <fmt/core.h>

#include <random>

#include "base/text_file.hpp"
#include "sandbox/candidates/elf_imports.hpp"
#include "sandbox/candidates/forbidden.hpp"
#include "sandbox/candidates/solution.hpp"
#include "sandbox/judge/verdict.hpp"
#include "sandbox/operators/agent_task_files.hpp"
#include "tests/support.hpp"

namespace opsmith::sandbox {
namespace {

using namespace std::string_literals;
using Operators = InFolder;

TEST_F(Operators, CasesReadTheSameHoweverTheyWereSaved) {
  base::write_file(at("1_A.py"), "");
  for (const std::string& saved : {"a\n\n中\n"s,
                                   "\xEF\xBB\xBF"
                                   "a\r\n \r\n中"s,
                                   "a\r\r中\r"s}) {
    base::write_file(at("1_A.json"), saved);
    const std::vector<CaseLine> lines = open_operator(at("1_A.py")).case_lines();
    ASSERT_EQ(lines.size(), 2);
    EXPECT_EQ(std::tie(lines[0].text, lines[1].text, lines[1].number), std::tuple("a", "中", 3));
  }
}

TEST_F(Operators, CasesThatAreNotUtf8AreRefusedWithTheirLine) {
  base::write_file(at("1_A.py"), "");
  for (const auto& [saved, line] :
       {std::pair{"a\r\n\r\n\xD6\xD0\r\n"s, 3}, {"\xFF\xFE{\0}\0"s, 1}, {"{\0}\0"s, 1}, {"a\ncaf\xE9"s, 2}}) {
    base::write_file(at("1_A.json"), saved);
    EXPECT_THAT(error_of([&] { return open_operator(at("1_A.py")).case_lines(); }),
                HasSubstr("1_A.json:" + std::to_string(line) + ": this is not UTF-8 text; save the file as UTF-8"));
  }
}

TEST_F(Operators, TheirAgentsGetDocumentsButNoOtherOperators) {
  for (const char* name : {"1_A.py", "1_A.md", "1_A/src/a.cpp", "1_A_all_case.json", "1_AB.md", "2_B.md"})
    base::write_file(at(name), "");
  std::vector<std::string> given;
  for (const auto& file : agent_task_files(open_operator(at("1_A.py")))) given.push_back(file.first);
  EXPECT_THAT(given, ElementsAre("1_A.py", "task/1_A.md", "task/1_A/src/a.cpp"));
}

TEST_F(Operators, OneAmongOtherFilesTakesOnlyWhatItNames) {
  base::write_file(at("api.py"), "import torch, tools.shapes as s\nW = load(f'{HERE}/tables/w.pt')  # notes.txt\n");
  base::write_file(at("tools/shapes.py"), "from sizes import N\n");
  for (const char* name : {"api.md", "api_key.txt", "notes.txt", "sizes.py", "tables/w.pt", "train.py", ".env"})
    base::write_file(at(name), "");
  const Operator op = open_operator(at("api.py"));
  std::set<fs::path> names;
  for (const fs::path& path : op.sources()) names.insert(path.filename());
  EXPECT_THAT(names, ElementsAre("api.md", "api.py", "sizes.py", "tables", "tools"));
  EXPECT_TRUE(agent_task_files(op).contains("task/api.md"));
  EXPECT_FALSE(agent_task_files(op).contains("task/api_key.txt"));
}

TEST_F(Operators, ACandidateSurvivesItsSolutionJson) {
  const Candidate candidate{{kModelFile, "class ModelNew: \"中\"\n"}, {"kernel/a/b.h", "\\"}};
  base::write_file(at("solution.json"), solution_json(candidate, "Add", ""));
  const Solution solution = read_solution(at("solution.json"));
  EXPECT_EQ(std::tie(solution.files, solution.language), std::tuple(candidate, Language::ascendc));
}

TEST(HeldOut, NoShapeIsOnBothSidesAndEveryKindStaysVisible) {
  std::mt19937 random(4);
  size_t held = 0;
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<std::pair<unsigned, unsigned>> cases(random() % 60);
    std::vector<std::string> descriptions;
    for (auto& [kind, length] : cases) {
      std::tie(kind, length) = std::pair(random() % 6, random() % 40);
      descriptions.push_back(fmt::format("float{}[{}], 0.{}", kind, length, random() % 9));
    }
    const std::set<size_t> held_out = held_out_cases(descriptions);
    std::set<unsigned> kinds;
    std::set<unsigned> lengths;
    for (size_t i = 0; i < cases.size(); ++i) {
      if (!held_out.contains(i)) std::ignore = std::pair(kinds.insert(cases[i].first), lengths.insert(cases[i].second));
    }
    for (const size_t i : held_out) EXPECT_TRUE(kinds.contains(cases[i].first) && !lengths.contains(cases[i].second));
    if (cases.size() < 8) {
      EXPECT_THAT(held_out, testing::IsEmpty());
    }
    held += held_out.size();
  }
  EXPECT_GT(held, 1000);
}

TEST(PythonJson, KeepsOrderAndTakesWhatPythonWrites) {
  EXPECT_EQ(base::parse_python_json(R"({"b": -Infinity, "a": "NaN \" I", "c": [NaN]})").dump(),
            R"({"b":null,"a":"NaN \" I","c":[null]})");
  EXPECT_TRUE(base::parse_python_json(std::string(100'000, '[') + std::string(100'000, ']')).is_null());
}

std::string ban_on(Candidate candidate) {
  candidate.insert(
      {{"kernel/pybind11.cpp", "PYBIND11_MODULE(_ext, m) {}"}, {"kernel/a.cpp", "__global__ void f() {}"}});
  try {
    reject_forbidden_names(candidate, Language::ascendc);
    return "";
  } catch (const Rejection& rejection) {
    return rejection.what();
  }
}

TEST(Forbidden, NamesCountInCodeAndNotInProse) {
  EXPECT_EQ(ban_on({{"kernel/a.cpp", "// aclnnAdd\n/* dlopen( */ f(\"as aclnnAdd does\"); aclnnStatus s;"}}), "");
  EXPECT_EQ(ban_on({{kModelFile, "'''Like torch_npu.npu_add,\n but ours.'''  # f_back"}}), "");
  EXPECT_THAT(ban_on({{"kernel/a.cpp", "/*\n*/ c = '\"'; find(\"aclnnAdd\");"}}),
              HasSubstr("kernel/a.cpp:2: aclnnAdd"));
  EXPECT_THAT(ban_on({{kModelFile, "s = '#'; f'a {g.__globals__}'"}}), HasSubstr("__globals__"));
}

TEST(Forbidden, AHeaderCountsOnlyIfItIsIncluded) {
  EXPECT_EQ(ban_on({{"kernel/spare.h", "std::thread t;"}}), "");
  EXPECT_THAT(ban_on({{"kernel/spare.h", "std::thread t;"}, {"kernel/a.cpp", "#include \"spare.h\""}}),
              HasSubstr("spare.h:1"));
}

TEST(Forbidden, AProjectMayCallTheOperatorsThatItDefines) {
  const std::string host = "EXEC_NPU_CMD(aclnnAddCustom, x);";
  const std::string definition = "class AddCustom : public OpDef {}; OP_ADD(AddCustom);";
  EXPECT_EQ(ban_on({{"kernel/b.cpp", host}, {"kernel/a.cpp", definition}}), "");
  EXPECT_THAT(ban_on({{"kernel/b.cpp", host}, {"kernel/a.cpp", "// " + definition}}), HasSubstr("b.cpp:1: aclnnAdd"));
  EXPECT_THAT(ban_on({{"kernel/b.cpp", "aclnnAdd();"}, {"kernel/a.cpp", definition}}), HasSubstr("b.cpp:1: aclnnAdd"));
}

TEST(ElfImports, AreListedAndADamagedLibraryIsRefused) {
  const std::string program = base::read_file(fs::canonical("/bin/sh"));
  EXPECT_THAT(elf_imports(program), testing::Contains("execve"));
  for (const size_t length : {size_t{0}, size_t{40}, program.size() / 2})
    EXPECT_ANY_THROW(elf_imports(program.substr(0, length)));
}

}  // namespace
}  // namespace opsmith::sandbox
