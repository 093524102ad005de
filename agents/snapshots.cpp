#include "agents/snapshots.hpp"

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/time.hpp"
#include "sandbox/candidates/build_steps.hpp"
#include "sandbox/candidates/candidate.hpp"
#include "sandbox/candidates/rtc_build.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::agents {
namespace {

using trajectories::Snapshot;

/// Empty if the judge will refuse them too.
sandbox::Candidate sources_in(const fs::path& workspace) {
  try {
    return sandbox::read_candidate(workspace);
  } catch (const std::exception&) {
    return {};
  }
}

bool finds_fault(const std::string& feedback) {
  const auto status = sandbox::parse_status(feedback.substr(0, feedback.find(' ')));
  return status && *status != sandbox::Status::passed && !sandbox::Verdict{*status}.undecided();
}

}  // namespace

std::string digest_of_sources(sandbox::Candidate sources) {
  sources.erase(sandbox::kRtcLauncher);  // The judge adds it, so no workspace has it.
  return base::digest({sandbox::digest_of(sources)}).substr(0, 32);
}

void record_snapshots(trajectories::Recording& recording, GatewayHooks& hooks,
                      const std::map<std::string, std::string>& agent_task_files, const fs::path& workspace) {
  Snapshot task{Snapshot::Kind::task, agent_task_files, "", base::now_ms()};
  std::erase_if(task.files, [](const auto& file) { return file.first.starts_with("task/"); });
  recording.add(hooks.attempt, task);
  hooks.digest_workspace = [workspace] { return digest_of_sources(sources_in(workspace)); };
  hooks.on_try = [&recording, attempt = hooks.attempt, judge = hooks.on_try, workspace](const TryRequest& request,
                                                                                        const std::stop_token& stop) {
    // One case says too little about the sources.
    const sandbox::Candidate before = request.case_number ? sandbox::Candidate() : sources_in(workspace);
    TryAnswer answer = judge(request, stop);
    if (!answer.verdict.empty()) {
      Json note{{"verdict", Json::parse(answer.verdict)}};
      if (request.case_number) note["case"] = *request.case_number;
      recording.add(attempt, Snapshot{Snapshot::Kind::any_try, {}, base::dump(note), base::now_ms()});
    }
    // If the agent went on writing meanwhile, the feedback may be about other sources.
    if (finds_fault(answer.feedback) && !before.empty() && before == sources_in(workspace))
      recording.add(attempt, Snapshot{Snapshot::Kind::failed_try, before, answer.feedback, base::now_ms()});
    return answer;
  };
}

}  // namespace opsmith::agents
