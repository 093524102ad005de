#include "daemon/cli/judging/submission_flags.hpp"

#include "base/text.hpp"
#include "sandbox/candidates/answer.hpp"
#include "sandbox/candidates/candidate.hpp"
#include "sandbox/candidates/triton_files.hpp"
#include "sandbox/operators/format.hpp"

namespace opsmith::daemon {

void declare_submission_flags(Flags& flags) {
  flags.value("OPERATOR", "level1/3_Add.py", "The operator's .py file, or its folder with definition.json");
  flags.value("--solution", "PATH", "A candidate's folder, a solution.json, a .py file of Triton, or an answer");
  flags.value("--definition", "FILE", "A definition.json, in place of OPERATOR's");
  flags.value("--workload", "FILE", "A workload.jsonl, in place of OPERATOR's");
}

sandbox::Operator read_operator(const Flags& flags) {
  if (!flags.has("--definition") && !flags.has("--workload")) return sandbox::open_operator(flags.required("OPERATOR"));
  const fs::path folder =
      flags.has("OPERATOR") ? fs::path(flags.text("OPERATOR")) : fs::path(flags.required("--definition")).parent_path();
  const auto file = [&](const char* flag, const char* name) {
    return typed_path(flags.text(flag, folder / name), flag);
  };
  return sandbox::open_definition(file("--definition", "definition.json"), file("--workload", "workload.jsonl"));
}

fs::path read_solution_path(const Flags& flags, const sandbox::Operator& op) {
  fs::path beside = op.format().own_solution(op);
  if (!flags.has("--solution") && fs::exists(beside)) return beside;
  fs::path path = typed_path(flags.required("--solution"), "--solution");
  if (sandbox::holds_triton(path) || sandbox::is_answer(path)) return path;
  if (!fs::is_directory(path) && (base::lower_case(path.extension()) != ".json" || !fs::exists(path))) {
    throw base::Error("--solution {} is not a folder or a solution.json; give that, or the folder that holds {}",
                      path.native(), sandbox::kModelFile);
  }
  return path;
}

}  // namespace opsmith::daemon
