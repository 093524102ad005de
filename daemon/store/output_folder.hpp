#pragma once

#include <optional>

#include "daemon/store/attempt_folder.hpp"
#include "daemon/store/claims.hpp"
#include "daemon/store/store.hpp"
#include "trajectories/recording/recording.hpp"

namespace opsmith::daemon {

/// `--output`, of which this process holds its plan's operators. What it shows is derived from the store inside it.
class OutputFolder {
 public:
  /// Creates the folder or joins it, and gives the plan's operators their keys. Throws if another run has one of them.
  explicit OutputFolder(Plan& plan);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  Store& store() { return *store_; }
  trajectories::Recording& recording() { return *recording_; }

  /// Enters it in both databases.
  Result begin_attempt(const Task& task);
  std::unique_ptr<AttemptFolder> attempt_folder(const std::string& operator_name, int64_t attempt) const;

  /// Shows an operator's results, unless they are shown: its best sample's folder, and the trajectories of those that
  /// passed. May be repeated after a crash, and called from any thread. Returns why a part could not be written, or
  /// nothing; the rest is written all the same.
  std::string publish(const std::string& operator_name);
  /// The operators for which that has failed, as of their latest try.
  std::set<std::string> unpublished();
  /// Each is given once: what the store has lost, and which passes have no trajectory.
  std::vector<std::string> take_warnings();
  /// A line that cannot be written is left out.
  void log_for_device(int device, const std::string& line) const;

 private:
  std::string try_to_claim(Plan& plan);
  void clear_up_after_dead_runs(const std::vector<Claim>& living, const std::vector<StoredOperator>& stored);
  bool needs_publishing(const StoredOperator& op) const;
  void publish_candidate(const StoredOperator& op);
  void publish_trajectories(const StoredOperator& op);
  std::map<std::string, std::string> trajectory_files(const std::string& name, const sandbox::Verdict& verdict,
                                                      const ConversationSpan& span);
  void set_aside(const fs::path& path) const;

  const Plan& plan_;
  std::mutex publishing_;  ///< Guards the next three as well.
  std::set<std::string> unpublished_;
  std::vector<std::string> warnings_;
  std::set<std::string> warned_;
  std::optional<base::FileLock> claim_;
  std::optional<Store> store_;
  std::optional<trajectories::Recording> recording_;
};

}  // namespace opsmith::daemon
