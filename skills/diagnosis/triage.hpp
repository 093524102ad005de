#pragma once

#include <memory>
#include <string>
#include <vector>

#include "skills/diagnosis/log_lines.hpp"
#include "skills/diagnosis/rules.hpp"

namespace opsmith::skills {

/// What the first layer makes of a log. It holds none of the log's secrets.
struct Findings {
  std::string phase = kUnknownPhase;
  std::string inner_phase;  ///< What the phase would be outside a graph, such as device_fault for runtime.
  std::string skill;
  std::string error;  ///< The first real one, without noise. Empty if there is none.
  std::vector<std::string> codes, paths, frames;
  std::vector<std::string> missing;  ///< What the log lacks.
  Rules::Variables turn_on;

  // For matching cases.
  std::string clues;   ///< Lines that explain an error, and the complaint.
  std::string others;  ///< Further errors.

  bool sufficient() const { return missing.empty(); }
};

/// Reads a log of any length in constant memory: it keeps the first place where each sign shows, and little else.
class Triage {
 public:
  explicit Triage(const Rules& rules);
  ~Triage();

  void add(std::string_view bytes) { lines_.add(bytes); }
  /// What is added next is another file of the same run.
  void end_file() { lines_.finish(); }
  /// `complaint` is what a person says is wrong, if anything.
  Findings finish(const std::string& complaint = "");

 private:
  class Scan;

  const Rules& rules_;
  std::unique_ptr<Scan> scan_;
  LogLines lines_;
};

}  // namespace opsmith::skills
