#include "daemon/campaign/output_folder.hpp"

#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/campaign/reports.hpp"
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

}  // namespace

OutputFolder::OutputFolder(const Plan& plan) : plan_(plan) {
  const fs::path folder = plan.store_folder();
  create_enterable(plan.output);
  // Private: it holds whole conversations, and workspaces whose content agents chose.
  if (fs::create_directories(folder)) fs::permissions(folder, fs::perms::owner_all);
  lock_ = base::FileLock::try_acquire(folder / "lock");
  if (!lock_) {
    throw base::Error("--output {} is in use by another opsmith run; wait for it, or use another folder",
                      plan.output.native());
  }
  if (!fs::exists(Store::file_in(folder))) {
    for (const char* name : {kResultsFile, kBatchReportFile, kFinalReportFile}) set_aside(plan.output / name);
  }
  store_.emplace(folder);
  recording_.emplace(folder / "recording.db");

  base::remove_tree(scratch());
  store_->recover();
  for (const StoredOperator& op : store_->operators()) {
    if (op.result && (!op.result->published || !fs::exists(plan.output / op.name))) publish(op);
  }
}

fs::path OutputFolder::attempt_folder(const std::string& operator_name, int64_t attempt) const {
  return plan_.store_folder() / "attempts" / fmt::format("{}.{}", operator_name, attempt);
}

void OutputFolder::publish(const StoredOperator& op) {
  const Result& result = *op.result;
  const base::ScratchDir staging(scratch(), "publish-");
  const fs::path staged = staging.path() / "operator";
  for (const auto& [path, content] : store_->candidate(result.attempt, result.best_round)) {
    base::write_atomically(staged / path, content);
  }
  base::write_atomically(staged / "verdict.json", base::dump(to_json(result.verdict), 2) + '\n');
  set_aside(plan_.output / op.name);
  fs::rename(staged, plan_.output / op.name);

  const fs::path dataset = plan_.output / "agent_dataset" / fmt::format("level_{}", op.level);
  std::error_code none_yet;
  for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(dataset, none_yet), {})) {
    if (trajectories::is_agent_dataset_file_of(file.filename(), op.name)) set_aside(file);
  }
  if (result.verdict.passed()) {
    for (const auto& [name, content] : trajectories::agent_dataset_files(*recording_, result.attempt, op.name)) {
      base::write_atomically(dataset / name, content);
    }
  }
  store_->mark_published(result.attempt);
}

void OutputFolder::log_for_device(int device, const std::string& line) const {
  base::append_file(plan_.output / fmt::format("npu_{}.log", device),
                    fmt::format("[{}] {}\n", base::local_time(base::now_ms()), base::headline(line, 400)));
}

// What is in the way may be another tool's work, or may have been edited by hand.
void OutputFolder::set_aside(const fs::path& path) const {
  if (!fs::exists(fs::symlink_status(path))) return;
  const fs::path folder = plan_.store_folder() / "replaced";
  fs::create_directories(folder);
  fs::rename(path, folder / fmt::format("{}.{}", path.filename().native(), base::now_ms()));
}

}  // namespace opsmith::daemon
