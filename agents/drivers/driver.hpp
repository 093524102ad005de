#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agents/providers/provider.hpp"
#include "sandbox/jail/process.hpp"

namespace opsmith::agents {

/// The prompt of a turn that goes on with a round.
constexpr const char* kGoOn = "The connection to the model was lost for a while. Go on from where you were.";
/// The same, after the gateway has stopped a model that kept repeating itself.
constexpr const char* kStopRepeating =
    "You have repeated the same tool calls many times, with the same results each time. Repeating them will change "
    "nothing. Try something different, or say what stops you; if you go on like this, the round ends.";

/// One run of an agent, from a prompt until it stops.
struct Turn {
  std::string prompt;
  std::string session;  ///< A UUID.
  bool resume = false;  ///< Whether to go on with that session's conversation.
  fs::path config;      ///< The agent's own folder, which holds its profile and outlasts the turn.
  fs::path project;     ///< Unless empty, it starts here, and the profile is this folder's `.claude`.
};

/// How one kind of agent is started and resumed. All else is the same for every kind.
class Driver {
 public:
  virtual ~Driver() = default;

  /// What its jail must be able to read.
  virtual std::vector<fs::path> files() const = 0;
  /// The command line, and the variables that this kind needs.
  virtual sandbox::Command command(const Turn& turn) const = 0;

  /// A command that shows that it can start.
  virtual std::vector<std::string> version_command() const = 0;

  /// Whether it can resume a conversation at all.
  virtual bool can_resume() const { return true; }
  /// Whether a resumed turn failed for want of a conversation to resume.
  virtual bool found_no_conversation(const sandbox::Outcome& /*outcome*/) const { return false; }
};

/// Throws if `program` is not found.
std::unique_ptr<Driver> make_claude_driver(const std::string& program, const Provider& provider);
std::unique_ptr<Driver> make_builtin_driver(const fs::path& opsmith, const Provider& provider, bool text_mode);
std::unique_ptr<Driver> make_command_driver(const std::string& command_line);

}  // namespace opsmith::agents
