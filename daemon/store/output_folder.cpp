#include "daemon/store/output_folder.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/campaign/resume.hpp"
#include "daemon/reports/report_files.hpp"
#include "daemon/store/failure_of.hpp"
#include "daemon/store/store_losses.hpp"
#include "daemon/store/triton_folder.hpp"
#include "sandbox/candidates/solution.hpp"
#include "sandbox/candidates/triton_files.hpp"
#include "trajectories/datasets/agent_dataset.hpp"
#include "trajectories/samples/rules.hpp"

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

void refuse_file_at(const fs::path& folder) {
  if (fs::exists(fs::symlink_status(folder)) && !fs::is_directory(folder))
    throw base::Error("cannot write into {}: it is not a folder; move it away", folder.native());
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
  const bool is_new = !fs::exists(Store::file_in(folder));
  const bool lacked_recording = lacks_recording(folder);
  store_.emplace(folder);
  recording_.emplace(folder / kRecordingFile);
  const StoreLosses losses = mend_losses(folder, *store_, *recording_, lacked_recording);
  for (const std::string& loss : {losses.of_state, losses.of_recording}) {
    if (!loss.empty()) warnings_.push_back(loss);
  }
  if (is_new || !losses.of_state.empty()) {
    for (const char* name : {kResultsFile, kBatchReportFile, kFinalReportFile, kReportFile})
      set_aside(plan.output / name);
  }

  const std::vector<Claim> living = living_claims(folder);
  const std::vector<StoredOperator> stored = store_->operators();
  assign_keys(plan, stored, living);
  if (std::string conflict = find_conflict(plan, living); !conflict.empty()) return conflict;
  clear_up_after_dead_runs(living, stored);
  claim_ = claim_operators(plan);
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
  for (const StoredOperator& op : stored) {
    if (std::ranges::any_of(living, [&](const Claim& claim) { return claim.levels.contains(op.name); })) continue;
    if (op.open.count > 0) store_->mark_interrupted(op.name);
    if (op.open.count > 0 || needs_publishing(op) || store_->is_dataset_due(op.name)) publish(op.name);
  }
}

Result OutputFolder::begin_attempt(const Task& task) {
  Result result = store_->begin_attempt(task, plan_);
  recording_->add({result.attempt, task.op.key, task.op.level, result.started_ms});
  return result;
}

std::unique_ptr<AttemptFolder> OutputFolder::attempt_folder(const std::string& operator_name, int64_t attempt) const {
  const fs::path name = attempt_folder_name(operator_name, attempt);
  return std::make_unique<AttemptFolder>(plan_.store_folder() / name, plan_.work_folder() / name);
}

std::string OutputFolder::publish(const std::string& operator_name) {
  const std::scoped_lock lock(publishing_);
  std::string of_trajectories;
  const std::string of_the_rest = failure_of([&] {
    const StoredOperator op = store_->find(operator_name);
    const bool is_needed = needs_publishing(op);
    if (!is_needed && !store_->is_dataset_due(op.name)) return;
    of_trajectories = failure_of([&] { publish_trajectories(op); });
    store_->set_dataset_due(op.name, !of_trajectories.empty());
    if (is_needed) publish_candidate(op);
  });
  std::string failure = of_the_rest.empty() ? of_trajectories : of_the_rest;
  failure.empty() ? void(unpublished_.erase(operator_name)) : void(unpublished_.insert(operator_name));
  return failure;
}

std::set<std::string> OutputFolder::unpublished() {
  const std::scoped_lock lock(publishing_);
  return unpublished_;
}

std::vector<std::string> OutputFolder::take_warnings() {
  const std::scoped_lock lock(publishing_);
  return std::exchange(warnings_, {});
}

void OutputFolder::publish_candidate(const StoredOperator& op) {
  const Result& result = *op.result;
  const fs::path folder = plan_.output / op.name;
  const std::string verdict = base::dump(to_json(result.verdict), 2) + '\n';
  if (!result.published || !holds(folder / "verdict.json", verdict)) {
    refuse_file_at(folder.parent_path());
    const base::ScratchDir staging(plan_.scratch_folder(), "publish-");
    const fs::path staged = staging.path() / "operator";
    const sandbox::Candidate candidate =
        named_after(op.own_name(), store_->candidate(result.attempt, result.best_round));
    for (const auto& [path, content] : candidate) base::write_atomically(staged / path, content);
    if (result.verdict.language == name_of(sandbox::Language::triton)) {
      const fs::path home = plan_.store_folder() / fmt::format("attempts/{}.{}/home", op.name, result.attempt);
      write_old_triton_files(*store_, op, plan_.trace ? home : fs::path(), staged);
    }
    if (!sandbox::model_file_of(candidate).empty()) {
      const std::string standing =
          fmt::format("{} (backend: {})", name_of(result.verdict.status), result.verdict.backend);
      base::write_atomically(staged / "solution.json", sandbox::solution_json(candidate, op.own_name(), standing));
    }
    base::write_atomically(staged / "verdict.json", verdict);
    set_aside(folder);
    fs::create_directories(folder.parent_path());
    fs::rename(staged, folder);
  }
  store_->mark_published(op);
}

bool OutputFolder::needs_publishing(const StoredOperator& op) const {
  const auto is_new = [](const StoredSample& sample) { return sample.result && !sample.result->published; };
  return op.result &&
         (std::any_of(op.samples.begin(), op.samples.end(), is_new) || !fs::exists(plan_.output / op.name));
}

void OutputFolder::publish_trajectories(const StoredOperator& op) {
  const fs::path dataset = plan_.output / "agent_dataset" / fmt::format("level_{}", op.level);
  std::map<std::string, std::string> files;
  bool has_lost_one = false;
  for (const StoredSample& sample : op.samples) {
    if (!sample.result || !sample.result->verdict.passed() || sample.is_superseded) continue;
    const Result& result = *sample.result;
    if (result.given_fate == GivenFate::kept) continue;
    const ConversationSpan span = store_->conversation_span(result.attempt).value();
    if (!recording_->has_exchanges(result.attempt) || !span.start_in(*recording_)) {
      has_lost_one |= result.published;
      continue;
    }
    for (const fs::path& folder : {dataset.parent_path(), dataset}) refuse_file_at(folder);
    const bool is_best = result.attempt == op.result->attempt;
    files.merge(trajectory_files(is_best ? op.own_name() : fmt::format("{}__sample{}", op.own_name(), sample.number),
                                 result.verdict, span));
  }
  std::error_code none_yet;
  for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(dataset, none_yet), {})) {
    if (!trajectories::is_agent_dataset_file_of(file.filename(), op.own_name())) continue;
    const auto wanted = files.find(file.filename());
    if (wanted == files.end() && has_lost_one) continue;  // It may be all that is left of that conversation.
    wanted != files.end() && holds(file, wanted->second) ? void(files.erase(wanted)) : set_aside(file);
  }
  for (const auto& [name, content] : files) base::write_atomically(dataset / name, content);
}

std::map<std::string, std::string> OutputFolder::trajectory_files(const std::string& name,
                                                                  const sandbox::Verdict& verdict,
                                                                  const ConversationSpan& span) {
  std::map<std::string, std::string> files;
  const auto leave_out = [&](const std::string& what, const std::string& why) {
    std::string warning = fmt::format("{} is left out of agent_dataset/: {}", what, why);
    if (warned_.insert(warning).second) warnings_.push_back(std::move(warning));
  };
  if (passed_by_slowness(verdict)) {
    leave_out(name, "it passed with a case skipped for slowness; --fresh would redo it");
    return files;
  }
  trajectories::AttemptSamples found = attempt_samples(*recording_, span);
  if (found.samples.empty() && found.with_another_kernel + found.unfinished > 0)
    leave_out(name, "its conversation cannot be cut at the kernel that passed");
  for (trajectories::TrainingSample& sample : found.samples) {
    prepare_to_publish(sample);
    const std::vector<trajectories::Finding> faults = find_faults(sample);
    faults.empty() ? void(files[agent_dataset_name(name, sample)] = agent_dataset_text(sample))
                   : leave_out(name + sample.suffix, faults[0].describe());
  }
  return files;
}

void OutputFolder::log_for_device(int device, const std::string& line) const {
  base::append_rotating(plan_.output / fmt::format("npu_{}.log", device),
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
