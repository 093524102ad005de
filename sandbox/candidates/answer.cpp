#include "sandbox/candidates/answer.hpp"

#include <re2/re2.h>

#include <array>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "sandbox/candidates/direct_launch_answer.hpp"
#include "sandbox/candidates/python_strings.hpp"
#include "sandbox/judge/verdict.hpp"
#include "sandbox/operators/operator.hpp"

namespace opsmith::sandbox {
namespace {

constexpr size_t kLargestAnswerFile = 32 * base::kMiB;

/// Or all of the text, if it has no fence.
std::string first_fenced_block(const std::string& reply) {
  static const RE2 kBlock(R"((?s)```(?:[ \t]*[\w+]*[ \t]*\n|json|python)?(.*?)(?:```|$))", RE2::Latin1);
  std::string block;
  const std::string_view whole = base::trim(reply);
  const bool is_bare_json = whole.starts_with('{') && whole.ends_with('}');
  return std::string(!is_bare_json && RE2::PartialMatch(reply, kBlock, &block) ? base::trim(block) : whole);
}

/// `project_json_src` is left out: it only makes msopgen write a skeleton, whose files the others replace.
Candidate project_of_strings(const std::string& code, const std::string& operator_name) {
  const std::map<std::string, AssignedString> strings = assigned_strings(code);
  const std::string stem = base::lower_case(Operator{.name = operator_name}.bare_name()) + "_custom";
  const auto places = std::to_array<std::pair<const char*, std::string>>({
      {"kernel_src", "kernel/op_kernel/" + stem + ".cpp"},
      {"host_tiling_src", "kernel/op_host/" + stem + "_tiling.h"},
      {"host_operator_src", "kernel/op_host/" + stem + ".cpp"},
      {"python_bind_src", "kernel/csrc/op.cpp"},
      {"model_src", kModelFile},
  });
  Candidate files;
  for (const auto& [name, path] : places) {
    const auto found = strings.find(name);
    if (found == strings.end()) throw base::Error("it is not JSON, and assigns no string to {}", name);
    if (!found->second.is_literal) {
      throw base::Error("line {} of its code computes {}, and an answer is never executed; assign it a plain string",
                        found->second.line, name);
    }
    files[path] = found->second.text;
  }
  return files;
}

}  // namespace

bool is_answer(const fs::path& file) try {
  if (!fs::is_regular_file(file)) return false;
  const std::string extension = base::lower_case(file.extension());
  if (extension == ".txt" || extension == ".md") return true;
  if (extension != ".py" && extension != ".json") return false;
  const std::string text = base::read_text_file(file, kLargestAnswerFile);
  if (extension == ".py") return base::contains(text, "python_bind_src");
  const OrderedJson json = base::parse_python_json(text);
  return !json.contains("spec") &&
         (json.contains("entry") || json.contains("build") || base::contains(text, "\"ModelNew.py\""));
} catch (const base::Error&) {
  return false;  // Whoever reads it next says why it cannot be read.
}

Solution read_answer(const fs::path& file, const std::string& operator_name) try {
  const std::string code = first_fenced_block(base::read_text_file(file, kLargestAnswerFile));
  if (code.empty()) throw base::Error("it is empty");
  Solution solution{file.stem()};
  solution.files = code.starts_with('{') ? direct_launch_candidate(base::parse_json(code, "its code"))
                                         : project_of_strings(code, operator_name);
  require_small(solution.files);
  return solution;
} catch (const base::Error& failure) {
  throw Rejection(Status::no_candidate, fmt::format("the answer {}: {}", file.filename().native(), failure.what()));
}

}  // namespace opsmith::sandbox
