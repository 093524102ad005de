#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/judging/submission_flags.hpp"
#include "daemon/cli/judging/trace_flags.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/interruptible.hpp"
#include "daemon/setup/agent_options.hpp"

namespace opsmith::daemon {

int eval_command(Arguments arguments) {
  Flags flags("eval", "Builds one candidate from its sources and compares it with an operator's reference.");
  declare_submission_flags(flags);
  flags.toggle("--check-reference", "Take no solution: say whether the operator can judge one");
  TraceFlags::declare(flags);
  flags.toggle("--json", "Print the verdict as JSON");
  if (!flags.parse(arguments)) return kExitDone;

  Submission submission{read_operator(flags)};
  const bool has_solution = !flags.has("--check-reference");
  std::optional<sandbox::Solution> solution;
  std::optional<sandbox::Rejection> unreadable;
  try {
    if (has_solution)
      solution = open_solution(submission.solution = read_solution_path(flags, submission.op), submission.op);
  } catch (const sandbox::Rejection& rejection) {
    unreadable = rejection;
  }
  const TraceFlags tracing = TraceFlags::read(flags, false);
  Machine::Site site{tracing.devices, files_with_keys()};
  site.secrets.push_back(submission.op.file.parent_path());
  Machine machine(tracing.judging, site);
  warn_about_sandbox(machine);
  const auto file = solution ? tracing.open_traces() : nullptr;
  Evaluator evaluator = tracing.evaluator(machine, file.get());
  evaluator.shows_prints = true;

  sandbox::Verdict verdict;
  const int interruption = run_interruptibly([&](const std::stop_token& stop) {
    if (solution) {
      const Evaluation result = evaluator.run(submission, *solution, stop);
      tracing.write_reports({result});
      verdict = result.verdict;
    } else if (unreadable) {
      verdict = evaluator.judge.verdict(unreadable->status(), unreadable->what());
    } else {
      verdict =
          evaluator.judge.survey_reference(submission.op, {.only = first_cases(tracing.limit)}, evaluator.leases, stop);
    }
  });
  if (interruption != 0) return exit_code_for_signal(interruption);
  std::fputs((flags.has("--json") ? base::dump(to_json(verdict), 2) + '\n' : feedback(verdict)).c_str(), stdout);
  return exit_code_for(verdict);
}

}  // namespace opsmith::daemon
