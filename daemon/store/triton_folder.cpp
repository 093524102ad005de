#include "daemon/store/triton_folder.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "base/json_object.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "sandbox/candidates/triton_files.hpp"
#include "trajectories/samples/redaction.hpp"

namespace opsmith::daemon {
namespace {

constexpr size_t kMostTranscriptBytes = 256 * base::kMiB;
constexpr size_t kMostTranscriptFiles = 1000;

/// The times are null unless a card measured them.
OrderedJson old_performance_data(const sandbox::Verdict& verdict) {
  OrderedJson shapes = OrderedJson::array();
  double total_ms = 0;
  for (const sandbox::CaseTiming& each : verdict.timing.value_or(sandbox::Timing()).cases) {
    total_ms += each.candidate.median_us / 1000;
    shapes.push_back({{"case_idx", each.number},
                      {"status", "pass"},
                      {"avg_latency_ms", each.candidate.median_us / 1000},
                      {"speedup_vs_torch", each.reference.median_us / each.candidate.median_us}});
  }
  return {
      {"avg_latency_ms", shapes.empty() ? OrderedJson() : OrderedJson(total_ms / static_cast<double>(shapes.size()))},
      {"speedup_vs_torch", base::or_null(verdict.speedup)},
      {"total_cases", verdict.cases.total},
      {"passed_cases", verdict.cases.passed},
      {"failed_cases", verdict.cases.failed},
      {"per_shape_results", shapes}};
}

OrderedJson old_summary(const Result& result, int rounds_until_a_pass) {
  const sandbox::Verdict& verdict = result.verdict;
  OrderedJson summary{{"success", verdict.passed()},
                      {"backend", verdict.backend},
                      {"gen_iterations", rounds_until_a_pass},
                      {"opt_iterations", result.rounds - rounds_until_a_pass},
                      {"optimized", verdict.passed() && result.best_round > rounds_until_a_pass}};
  if (verdict.passed()) {
    summary["perf_data"] = old_performance_data(verdict);
  } else {
    summary["failure_phase"] = name_of(verdict.status);
    summary["failure_reason"] = gist(verdict);
    summary["last_error"] = verdict.message;
  }
  return summary;
}

// The agent could write there, so no link is followed and the sizes are limited.
void copy_transcript(const fs::path& agent_home, const fs::path& folder) try {
  std::vector<fs::path> files;
  const fs::path projects = agent_home / ".claude/projects";
  if (!fs::is_directory(fs::symlink_status(projects))) return;
  size_t entries = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(projects)) {
    if (++entries > kMostTranscriptFiles) break;
    if (fs::is_regular_file(entry.symlink_status())) files.push_back(entry.path());
  }
  fs::path session;
  for (const fs::path& file : files) {
    if (file.extension() != ".jsonl" || file.parent_path().parent_path() != projects) continue;
    if (session.empty() || fs::last_write_time(file) > fs::last_write_time(session)) session = file;
  }
  const fs::path beside = fs::path(session).replace_extension();
  size_t room = kMostTranscriptBytes;
  for (const fs::path& file : files) {
    if (session.empty() || (file != session && !base::is_within(file, beside))) continue;
    std::string content =
        base::read_all(base::open_beneath(agent_home, file.lexically_relative(agent_home)), file, room);
    room -= content.size();
    trajectories::Redactor().redact(content);  // As agent_dataset/ is: others can read this folder, unlike the store.
    base::write_file(folder / (file == session ? "session.jsonl" : "session_dir" / file.lexically_relative(beside)),
                     content);
  }
} catch (const std::runtime_error& failure) {
  base::log(base::LogLevel::warn, "Claude Code's transcript was not copied whole: {}", failure.what());
}

}  // namespace

sandbox::Candidate named_after(const std::string& operator_name, sandbox::Candidate candidate) {
  const std::string model = sandbox::model_file_of(candidate);
  const std::string wanted = sandbox::triton_file_for(operator_name);
  if (!sandbox::is_triton_file(model) || candidate.contains(wanted)) return candidate;
  auto file = candidate.extract(model);
  file.key() = wanted;
  candidate.insert(std::move(file));
  return candidate;
}

void write_old_triton_files(Store& store, const StoredOperator& op, const fs::path& agent_home,
                            const fs::path& folder) {
  const Result& result = *op.result;
  const std::vector<StoredAttempt> attempts = store.attempts_of(op.name);
  int rounds_until_a_pass = 0;
  bool has_passed = false;
  for (const StoredAttempt::Round& round : std::ranges::find(attempts, result.attempt, &StoredAttempt::id)->rounds) {
    const sandbox::Candidate files = store.candidate(result.attempt, round.number);
    const std::string model = sandbox::model_file_of(files);
    const std::string name = has_passed
                                 ? fmt::format("opt_iter_{}/optimized_code.py", round.number - rounds_until_a_pass - 1)
                                 : fmt::format("iter_{}/generated_code.py", round.number - 1);
    if (!model.empty() && round.number > 0) base::write_file(folder / "output" / name, files.at(model));
    if (!has_passed) rounds_until_a_pass = round.number;
    has_passed |= round.verdict.passed();
  }
  base::write_file(folder / "summary.json", base::dump(old_summary(result, rounds_until_a_pass), 2) + '\n');
  sandbox::Verdict verdict = result.verdict;
  verdict.diagnosis.reset();
  const std::string indented = base::replace_all(base::trim(feedback(verdict)), "\n", "\n    ");
  base::write_file(folder / "report.md", fmt::format("# {}\n\n    {}\n", op.own_name(), indented));
  if (!agent_home.empty()) copy_transcript(agent_home, folder);
}

}  // namespace opsmith::daemon
