#pragma once

#include <functional>

#include "daemon/store/output_folder.hpp"

namespace opsmith::daemon {

/// Makes an output folder of the old script's into one of opsmith's, by judging the plan's operators afresh.
class OldOutput {
 public:
  struct Summary {
    std::string table;  ///< Each claim beside its verdict, in Markdown.
    bool all_passed = true;
    bool is_spoiled = false;
  };

  /// Throws if the plan's output has other work on one of these operators.
  OldOutput(fs::path folder, Plan& plan);

  const std::vector<std::string>& warnings() const { return warnings_; }

  /// Those that have no verdict yet. `on_verdict` is called from several threads.
  void judge(const sandbox::Judge& judge, const sandbox::LeaseSource& leases, const std::stop_token& stop,
             const std::function<void(const std::string&)>& on_verdict);
  Summary write_reports();

 private:
  bool is_judged(const PlannedOperator& op, const StoredOperator& stored);
  std::string judge_one(const Task& task, const sandbox::Judge& judge, const sandbox::LeaseSource& leases,
                        const std::stop_token& stop);

  fs::path folder_;
  const Plan& plan_;
  OutputFolder output_;
  std::vector<std::string> warnings_;
  std::vector<Task> tasks_;
};

}  // namespace opsmith::daemon
