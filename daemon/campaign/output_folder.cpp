#include "daemon/campaign/output_folder.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/campaign/reports.hpp"
#include "daemon/campaign/resume.hpp"
#include "daemon/hub/log_file.hpp"
#include "sandbox/judge/solution.hpp"
#include "trajectories/agent_dataset.hpp"

namespace opsmith::daemon {

namespace {

// Whatever the umask, a jail with a uid of its own must be able to pass through to its workspace.
void create_enterable(const fs::path& folder) {
  if (fs::exists(folder)) return;
  create_enterable(folder.parent_path());
  fs::create_directory(folder);
  fs::permissions(folder, fs::perms::others_exec, fs::perm_options::add);
}

bool holds(const fs::path& file, const std::string& content) {
  std::error_code absent;
  return fs::file_size(file, absent) == content.size() && base::read_file(file) == content;
}

}  // namespace

OutputFolder::OutputFolder(Plan& plan) : plan_(plan) {
  create_enterable(plan.output);
  // Private: it holds whole conversations, and workspaces whose content agents chose.
  if (::mkdir(plan.store_folder().c_str(), 0700) != 0 && errno != EEXIST)
    base::throw_errno("make", plan.store_folder().native());
  // A run whose daemon was killed a moment ago may still be on its way out.
  constexpr int kLooks = 5;
  for (int look = 1;; ++look) {
    const std::string conflict = try_to_claim(plan);
    if (conflict.empty()) return;
    if (look == kLooks) throw base::Error("{}", conflict);
    base::sleep_for(std::chrono::milliseconds(200), {});
  }
}

OutputFolder::~OutputFolder() {
  base::remove_tree(plan_.scratch_folder());
  base::remove_tree(plan_.judges_scratch());
}

std::string OutputFolder::try_to_claim(Plan& plan) {
  const fs::path folder = plan.store_folder();
  const base::FileLock alone = lock_folder(folder);
  if (!fs::exists(Store::file_in(folder))) {
    for (const char* name : {kResultsFile, kBatchReportFile, kFinalReportFile, kReportFile})
      set_aside(plan.output / name);
  }
  store_.emplace(folder);
  recording_.emplace(folder / "recording.db");

  const std::vector<Claim> living = living_claims(folder);
  const std::vector<StoredOperator> stored = store_->operators();
  assign_keys(plan, stored, living);
  if (std::string conflict = find_conflict(plan, living); !conflict.empty()) return conflict;
  clear_up_after_dead_runs(living, stored);
  claim_ = stake_claim(plan);
  return "";
}

void OutputFolder::clear_up_after_dead_runs(const std::vector<Claim>& living,
                                            const std::vector<StoredOperator>& stored) {
  for (const fs::path& own : {plan_.scratch_folder(), plan_.judges_scratch()}) {
    std::error_code none_yet;
    for (const fs::path& scratch : std::vector<fs::path>(fs::directory_iterator(own.parent_path(), none_yet), {})) {
      if (std::ranges::count(living, scratch.filename().native(), &Claim::run) == 0) base::remove_tree(scratch);
    }
  }
  const std::multimap<std::string, int64_t> open = store_->open_attempts();
  for (const StoredOperator& op : stored) {
    if (std::ranges::any_of(living, [&](const Claim& claim) { return claim.levels.contains(op.name); })) continue;
    if (open.contains(op.name)) store_->set_down(op.name);
    if (open.contains(op.name) || needs_publishing(op)) publish(op.name);
  }
}

std::unique_ptr<AttemptFolder> OutputFolder::attempt_folder(const std::string& operator_name, int64_t attempt) const {
  const std::string name = fmt::format("attempts/{}.{}", operator_name, attempt);
  return std::make_unique<AttemptFolder>(plan_.store_folder() / name, plan_.work_folder() / name);
}

void OutputFolder::publish(const std::string& operator_name) {
  const std::scoped_lock lock(publishing_);
  const StoredOperator op = store_->find(operator_name);
  if (!needs_publishing(op)) return;
  const Result& result = *op.result;
  const std::string verdict = base::dump(to_json(result.verdict), 2) + '\n';
  if (!result.published || !holds(plan_.output / op.name / "verdict.json", verdict)) {
    const base::ScratchDir staging(plan_.scratch_folder(), "publish-");
    const fs::path staged = staging.path() / "operator";
    const sandbox::Candidate candidate = store_->candidate(result.attempt, result.best_round);
    for (const auto& [path, content] : candidate) base::write_atomically(staged / path, content);
    if (candidate.contains(sandbox::kModelFile)) {
      const std::string standing =
          fmt::format("{} (backend: {})", name_of(result.verdict.status), result.verdict.backend);
      base::write_atomically(staged / "solution.json", sandbox::solution_json(candidate, op.own_name(), standing));
    }
    base::write_atomically(staged / "verdict.json", verdict);
    set_aside(plan_.output / op.name);
    fs::create_directories((plan_.output / op.name).parent_path());
    fs::rename(staged, plan_.output / op.name);
  }
  publish_trajectories(op);
  store_->mark_published(op);
}

bool OutputFolder::needs_publishing(const StoredOperator& op) const {
  const auto is_new = [](const StoredSample& sample) { return sample.result && !sample.result->published; };
  return op.result &&
         (std::any_of(op.samples.begin(), op.samples.end(), is_new) || !fs::exists(plan_.output / op.name));
}

void OutputFolder::publish_trajectories(const StoredOperator& op) {
  std::map<std::string, std::string> files;
  for (const StoredSample& sample : op.samples) {
    if (!sample.result || !sample.result->verdict.passed()) continue;
    const Result& result = *sample.result;
    const std::string name = result.attempt == op.result->attempt
                                 ? op.own_name()
                                 : fmt::format("{}__sample{}", op.own_name(), sample.number);
    // Rounds after the best one made nothing better.
    const int64_t until_ms =
        result.best_round < result.rounds ? store_->round_ended_ms(result.attempt, result.best_round) : INT64_MAX;
    files.merge(trajectories::agent_dataset_files(*recording_, result.attempt, name, until_ms));
  }
  const fs::path dataset = plan_.output / "agent_dataset" / fmt::format("level_{}", op.level);
  std::error_code none_yet;
  for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(dataset, none_yet), {})) {
    if (!trajectories::is_agent_dataset_file_of(file.filename(), op.own_name())) continue;
    const auto wanted = files.find(file.filename());
    wanted != files.end() && holds(file, wanted->second) ? void(files.erase(wanted)) : set_aside(file);
  }
  for (const auto& [name, content] : files) base::write_atomically(dataset / name, content);
}

void OutputFolder::log_for_device(int device, const std::string& line) const {
  add_to_log(plan_.output / fmt::format("npu_{}.log", device),
             fmt::format("[{}] {}", base::local_time(base::now_ms()), base::headline(line, 400)));
}

// What is in the way may be another tool's work, or may have been edited by hand.
void OutputFolder::set_aside(const fs::path& path) const {
  if (!fs::exists(fs::symlink_status(path))) return;
  const fs::path folder = plan_.store_folder() / "replaced";
  fs::create_directories(folder);
  fs::rename(path, folder / fmt::format("{}.{}", path.filename().native(), base::now_ms()));
}

}  // namespace opsmith::daemon
