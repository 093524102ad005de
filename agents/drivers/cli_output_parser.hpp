#pragma once

#include <string>
#include <string_view>

namespace opsmith::agents {

/// Follows a CLI's output, as plain text or as Claude Code's events, for how its run ended. Its exit status does not
/// tell: it may stay alive after its result, and it reports a rate limit as a success.
class CliOutputParser {
 public:
  void read(std::string_view output);

  /// Whether its latest line is a `result` event.
  bool has_finished() const { return has_finished_; }
  /// Its message for a login or limit that kept it from working, if it ended on one. Plain text counts only from a CLI
  /// that never reached a model, since it may be the model's.
  std::string access_error(bool has_asked_a_model) const;

 private:
  void end_line();

  std::string line_;
  std::string last_line_;
  std::string reported_;
  bool has_finished_ = false;
};

}  // namespace opsmith::agents
