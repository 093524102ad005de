#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/files.hpp"
#include "sandbox/judge/case_score.hpp"

namespace opsmith::daemon {

/// One workload's result: a line of npu-kernelbench's traces.jsonl.
struct WorkloadTrace {
  std::string definition;
  std::string solution;
  std::string uuid;
  int same_uuid_before = 0;  ///< How many of the definition's workloads before it have the same uuid.
  std::string workload;      ///< As JSON.
  std::string fingerprint;   ///< Of the operator, the solution, the backend and the rule.
  sandbox::CaseScore score;
};

struct TraceEnvironment {
  std::string hardware;
  std::map<std::string, std::string> libs;
};

std::optional<double> speedup_of(const WorkloadTrace& trace);
/// The geometric mean of those that have one.
std::optional<double> mean_speedup(const std::vector<WorkloadTrace>& traces);

/// Has one writer, whose threads may all call it.
class TraceFile {
 public:
  /// Without `resume`, what is there is first moved aside.
  TraceFile(fs::path path, bool resume);

  const fs::path& path() const { return path_; }
  /// What there is to tell of the file as it was found.
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// Whether it has a line for this workload, judged or not.
  bool has(const WorkloadTrace& trace) const;
  /// Fills in the score, if the file has one that still holds.
  bool recall(WorkloadTrace& trace) const;
  /// Replaces any earlier lines for these workloads. A crash leaves the file with all of them or none.
  void add(const std::vector<WorkloadTrace>& traces, const TraceEnvironment& environment);

 private:
  using Key = std::tuple<std::string, std::string, std::string, int>;

  void read();

  fs::path path_;
  std::optional<base::FileLock> lock_;
  std::vector<std::string> warnings_;
  mutable std::mutex mutex_;
  std::vector<std::string> lines_;
  std::map<Key, size_t> line_of_;
};

}  // namespace opsmith::daemon
