#include "daemon/cli/campaigns/language_flags.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sandbox/candidates/triton_files.hpp"

namespace opsmith::daemon {

void read_language(const Flags& flags, RunFlags& run) {
  Plan& plan = run.plan;
  plan.criteria.language = run.variables["OPSMITH_LANGUAGE"] = flags.choice("--language", {"ascendc", "triton"});
  run.judging.settings.language = sandbox::parse_task_language(plan.criteria.language);
  for (const PlannedOperator& op : plan.operators) {
    if (op.given && sandbox::language_of(op.given->files) != run.judging.settings.language) {
      throw base::Error("--start-from: {} is not in {}; give --language {}", op.given->folder.native(),
                        plan.criteria.language, name_of(sandbox::language_of(op.given->files)));
    }
  }
  if (run.judging.settings.language != sandbox::Language::triton) return;
  if (flags.has("--layout")) throw base::Error("--layout is for AscendC, and a Triton candidate is one file; drop it");
  plan.setup += " triton";
  if (plan.measures_speed) return;
  run.backend_notice = base::replace_all(run.backend_notice, "the CPU, and their speed is only estimated",
                                         "the CPU, by Triton's interpreter, and their speed is not known");
  if (std::exchange(plan.optimize_rounds, 0) > 0 || plan.target_speedup > 0)
    run.warnings.emplace_back("there are no optimisation rounds, because only a card can time a Triton kernel");
  plan.target_speedup = 0;
}

}  // namespace opsmith::daemon
