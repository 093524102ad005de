#pragma once

#include <condition_variable>
#include <set>
#include <thread>

#include "daemon/campaign/board.hpp"
#include "daemon/campaign/output_folder.hpp"

namespace opsmith::daemon {

/// Keeps an output folder's results and reports current, with the operators of other runs in the reports too. It writes
/// on a thread of its own, and for at most a tenth of the time, so that a large campaign does not spend itself on them.
class Reporter {
 public:
  Reporter(const Plan& plan, const SharedBoard& board, OutputFolder& output);

  /// Writes them before it returns, so that a run killed at its first attempt leaves a folder that can be read.
  void start();
  /// From any thread.
  void refresh();
  /// Also shows that operator's results, before any report names them.
  void publish(const std::string& key);
  /// Writes them once more, and never again. Unlike the rest, this throws if it cannot.
  void finish();

 private:
  void keep_writing(const std::stop_token& stop);
  bool try_to_write();
  void write();
  void publish_results();
  void read_other_runs();

  const Plan& plan_;
  const SharedBoard& board_;
  OutputFolder& output_;
  std::optional<std::vector<OperatorRow>> others_;  ///< Once another process has written to the store.
  bool is_alone_ = true;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool is_stale_ = false;
  std::set<std::string> to_publish_;
  std::jthread writing_;
};

}  // namespace opsmith::daemon
