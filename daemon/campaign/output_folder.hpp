#pragma once

#include <optional>

#include "daemon/campaign/store.hpp"
#include "trajectories/recording.hpp"

namespace opsmith::daemon {

/// `--output`, held by one process. What it shows is derived from the store inside it.
class OutputFolder {
 public:
  /// Creates the folder or takes it over. Throws if another run has it.
  explicit OutputFolder(const Plan& plan);

  Store& store() { return *store_; }
  trajectories::Recording& recording() { return *recording_; }

  fs::path attempt_folder(const std::string& operator_name, int64_t attempt) const;

  /// Shows an operator's results, unless they are shown: its best sample's folder, and the trajectories of those that
  /// passed. May be repeated after a crash, and called from any thread.
  void publish(const std::string& operator_name);
  void log_for_device(int device, const std::string& line) const;

 private:
  fs::path scratch() const { return plan_.store_folder() / "scratch"; }
  bool needs_publishing(const StoredOperator& op) const;
  void publish_trajectories(const StoredOperator& op);
  void set_aside(const fs::path& path) const;

  const Plan& plan_;
  std::mutex publishing_;
  std::optional<base::FileLock> lock_;
  std::optional<Store> store_;
  std::optional<trajectories::Recording> recording_;
};

}  // namespace opsmith::daemon
