#pragma once

#include <optional>

#include "daemon/cli/judging/judge_flags.hpp"
#include "daemon/dataset/submission.hpp"
#include "daemon/setup/machine.hpp"

namespace opsmith::daemon {

/// npu-kernelbench's flags, which `eval` and `run-dataset` share, and the files that they ask for.
struct TraceFlags {
  JudgeFlags judging;
  std::vector<int> devices;
  std::optional<size_t> limit;
  fs::path traces;  ///< Empty for none.
  bool resume = false;
  fs::path html;

  static void declare(Flags& flags);
  /// `always_traces` is for a command that writes them even without -o.
  static TraceFlags read(const Flags& flags, bool always_traces);

  /// Null if there are no traces to write.
  std::unique_ptr<TraceFile> open_traces() const;
  Evaluator evaluator(Machine& machine, TraceFile* file) const;
  /// Writes result.xlsx beside the traces, and the page.
  void write_reports(const std::vector<Evaluation>& results, const std::vector<Submission>& unjudged = {}) const;
};

/// Says on standard error what the sandbox leaves open.
/// The file that a flag names, or `default_name` in the folder that it names. Throws unless it can be written.
fs::path file_to_write(const std::string& text, const char* flag, const char* default_name);

void warn_about_sandbox(Machine& machine);

}  // namespace opsmith::daemon
