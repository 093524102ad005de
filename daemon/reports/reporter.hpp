#pragma once

#include <condition_variable>
#include <set>
#include <thread>

#include "daemon/store/campaign_status.hpp"
#include "daemon/store/output_folder.hpp"

namespace opsmith::daemon {

/// Keeps an output folder's results and reports current, with the operators of other runs in the reports too. It writes
/// on a thread of its own, and for at most a tenth of the time, so that a large campaign does not spend itself on them.
/// What cannot be written is said at once, and tried again; it holds up nothing else.
class Reporter {
 public:
  Reporter(const Plan& plan, SharedStatus& status, OutputFolder& output, std::function<void(const std::string&)> warn);

  /// Writes them before it returns, so that a run killed at its first attempt leaves a folder that can be read.
  void start();
  /// From any thread.
  void refresh();
  /// Also shows that operator's results, before any report names them.
  void publish(const std::string& key);
  /// Writes them once more, with report.html, and never again. The status says what could not be written.
  void finish();

 private:
  void keep_writing(const std::stop_token& stop);
  void write(bool is_last = false);
  void publish_results();
  void write_reports(CampaignStatus status, bool is_last);
  void note(const std::string& what, const std::string& failure);
  void add_other_runs(CampaignStatus& status);

  const Plan& plan_;
  SharedStatus& status_;
  OutputFolder& output_;
  std::function<void(const std::string&)> warn_;
  std::map<std::string, std::string> failures_;     ///< By operator or file.
  std::optional<std::vector<OperatorRow>> others_;  ///< Once another process has written to the store.
  bool is_alone_ = true;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool is_stale_ = false;
  std::set<std::string> to_publish_;
  std::jthread writing_;
};

}  // namespace opsmith::daemon
