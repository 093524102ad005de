#include <fmt/core.h>

#include "base/text.hpp"
#include "sandbox/candidates/candidate_folder.hpp"
#include "sandbox/candidates/forbidden.hpp"
#include "sandbox/operators/agent_task_files.hpp"
#include "sandbox/operators/input_order.hpp"
#include "tests/support.hpp"

namespace opsmith::sandbox {
namespace {

using testing::IsEmpty;
using testing::Key;

class SavedFiles : public InFolder {
 protected:
  void save(const Candidate& files) { write_candidate(files, folder()); }

  std::vector<std::string> cases_of(const std::string& saved) {
    save({{"1_A.py", ""}, {"1_A.json", saved}});
    std::vector<std::string> cases;
    for (const CaseLine& line : open_operator(at("1_A.py")).case_lines())
      cases.push_back(fmt::format("{}: {}", line.number, line.text));
    return cases;
  }

  static std::string case_of_length(int length) { return fmt::format(R"({{"inputs": [{{"shape": [{}]}}]}})", length); }

  static std::string eight_cases(const std::string& separator) {
    std::vector<std::string> cases;
    for (int length = 101; length <= 108; ++length) cases.push_back(case_of_length(length));
    return base::join(cases, separator);
  }
};

TEST_F(SavedFiles, CasesMayBeIndentedOrInAnArray) {
  EXPECT_THAT(cases_of("{\n \"a\": [\n  1,\n  2\n ]\n}\n{\"b\": \"}\\\"\"},"),
              ElementsAre(R"(1: {"a": [1, 2]})", R"(7: {"b": "}\""})"));
  EXPECT_THAT(cases_of("[\n {\"a\": 1},\n {\"a\": NaN}\n]"), ElementsAre(R"(2: {"a": 1})", R"(3: {"a": NaN})"));
  EXPECT_THAT(cases_of(R"([{"inputs": 1}, {"inputs": 2}])"), ElementsAre(R"(1: {"inputs": 1})", R"(1: {"inputs": 2})"));
  EXPECT_THAT(cases_of("// it's {\n# {}\n{}"), ElementsAre("3: {}"));
  EXPECT_THAT(cases_of("[\n{},\n{\"a\" 1},\n{\n}]"), ElementsAre("2: {}", R"(3: {"a" 1})"));
  EXPECT_THAT(cases_of("[64, 128]"), ElementsAre("1: [64, 128]"));
  EXPECT_THAT(cases_of("{}\n{\"a\": {\n{}\n"), ElementsAre("1: {}", R"(2: {"a": {)", "3: {}"));
}

TEST_F(SavedFiles, TheAgentGetsTheCasesByTheNameAndInTheFormThatTheOperatorReads) {
  save({{"11_A.py", "json.loads(line) for line in open('A.json')"}, {"A.json", '[' + eight_cases(",\n") + ']'}});
  EXPECT_EQ(base::split(base::trim(agent_task_files(open_operator(at("11_A.py"))).at("A.json")), '\n').size(), 6);
  save({{"12_B.py", "json.load(open(f'{HERE}/B.json'))"}, {"12_B.json", '[' + eight_cases(",") + ']'}});
  EXPECT_EQ(Json::parse(agent_task_files(open_operator(at("12_B.py"))).at("B.json")).size(), 6);
}

TEST_F(SavedFiles, NoHeldOutCaseLeaksThroughAnotherName) {
  const std::string all = eight_cases("\n");
  save({{"1_A.py", "open('A.json')"}, {"1_A.md", "Like " + case_of_length(101)}});
  for (const char* name : {"A.json", "1_A.json", "1_A.json.bak", "1_A.txt", "1_A/model.json", "1_A.md~"})
    save({{name, all}});
  const Operator op = open_operator(at("1_A.py"));
  EXPECT_THAT(agent_task_files(op), ElementsAre(Key("1_A.py"), Key("A.json"), Key("task/1_A.md")));
  EXPECT_THAT(imported_task_files(op, {{kModelFile, "import torch  # import model"}}), IsEmpty());
  const Candidate given = imported_task_files(op, {{kModelFile, "from current_task.model import Model"}});
  EXPECT_THAT(given, ElementsAre(Key("1_A.json"), Key("A.json"), Key("model.json"), Key("model.py")));
  for (const auto& [name, content] : given) EXPECT_FALSE(base::contains(content, "[104]")) << name;
}

TEST_F(SavedFiles, ACandidateIsWhatItsModelLoadsAndTheRestIsNamed) {
  save({{kModelFile,
         "import ascend_rtc, a as b\nfrom p.q import (\n r)\n# import c\nimport_module(f'by_{t}'); load('w.pt')"},
        {"kernel/k.cpp", "#include \"../common/x.h\"\n#include <catlass/y.hpp>\n#include \"../../out.h\""}});
  for (const char* name :
       {"a.py", "p/q/__init__.py", "p/q/r.py", "by_half.py", "common/x.h", "c.py", "w.pt", "trace.md",
        "catlass/include/catlass/y.hpp", "design/a.py", "kernel/._k.cpp", "kernel/.#k.cpp", "kernel/__MACOSX/k.cpp",
        "kernel/out/CMakeCache.txt", "kernel/out/id.cpp", "._a.py", "ascend_rtc.py"}) {
    save({{name, ""}});
  }
  const Solution read = read_candidate_folder(folder());
  EXPECT_THAT(read.files,
              ElementsAre(Key("a.py"), Key("by_half.py"), Key("catlass/include/catlass/y.hpp"), Key("common/x.h"),
                          Key("kernel/k.cpp"), Key(kModelFile), Key("p/q/__init__.py"), Key("p/q/r.py")));
  EXPECT_THAT(read.notes, ElementsAre(testing::EndsWith(": c.py, w.pt")));
  save({{"solution.json", solution_json(read.files, "A", "")}});
  EXPECT_EQ(read_solution(at("solution.json")).files, read.files);
}

TEST_F(SavedFiles, AHelperIsScannedLikeTheModel) {
  const auto ban_on = [](const std::string& helper) {
    const Candidate files{{kModelFile, "import model"}, {"model.py", helper}};
    return error_of([&] { reject_forbidden_names(files, Language::triton, "class Model:\n  torch_npu.npu_a(x)"); });
  };
  EXPECT_THAT(ban_on("class Model:\n    torch_npu.npu_a(x)\n    torch_npu.npu_b(x)"),
              HasSubstr("model.py:3: torch_npu.npu_b"));
  EXPECT_THAT(ban_on("torch_npu.npu_a(x)"), HasSubstr("model.py:1: torch_npu.npu_a"));
}

TEST_F(SavedFiles, ASolutionsSpecIsReadOrRefusedByName) {
  const auto read = [&](Json spec) {
    spec["entry_point"] = "main.py::run";
    const Json sources = Json::parse(R"([{"path": "main.py", "content": "x"}, {"path": "._a.cpp", "content": "x"}])");
    save({{"solution.json", Json{{"name", "a"}, {"spec", spec}, {"sources", sources}}.dump()}});
    return read_solution(at("solution.json"));
  };
  EXPECT_EQ(read({{"languages", "pytorch"}}).language, Language::pytorch);
  EXPECT_EQ(read({{"language", "Python, Ascend C"}}).language, Language::ascendc);
  EXPECT_THAT(error_of([&] { read({{"languages", "cuda"}}); }), HasSubstr("the language 'cuda' is none of"));
  EXPECT_THAT(read({{"languages", "torch"}, {"destination_passing_style", true}}).notes,
              ElementsAre(HasSubstr("destination_passing_style was not applied")));
}

TEST(InputOrder, FollowsTheParametersOfRun) {
  const auto order = [](const std::string& parameters, const std::vector<std::string>& names) {
    OrderedJson definition{{"reference", "def runs(z): pass\ndef run(" + parameters + "):\n  f(a, b)"}};
    for (const std::string& name : names) definition["inputs"][name] = nullptr;
    std::string text;
    for (const auto& [name, keyword] : input_order(definition)) text += keyword.empty() ? name + ' ' : name + "= ";
    return text;
  };
  EXPECT_EQ(order("x: Tuple[int, int],  # a, b)\n y=',)', alpha=(1, 2)", {"alpha", "x", "y"}), "x y alpha ");
  EXPECT_EQ(order("x, y=0, alpha=1, *, beta", {"alpha", "beta", "x"}), "x alpha= beta= ");
  EXPECT_EQ(order("x, alpha", {"alpha", "input"}), "input alpha ");
  EXPECT_EQ(order("p, q", {"y", "x"}), "y x ");
  EXPECT_EQ(order("*all", {"0", "10", "2"}), "0 2 10 ");
  EXPECT_THAT(error_of([&] { order("x, y, alpha", {"alpha", "input", "other"}); }), HasSubstr("input, other are not"));
}

}  // namespace
}  // namespace opsmith::sandbox
