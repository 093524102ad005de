#pragma once

#include <string>

#include "base/files.hpp"

namespace opsmith::agents {

struct LoopOptions {
  std::string model;
  std::string session;
  fs::path config;  ///< Holds the profile, and the conversation between rounds.
  std::string prompt;
  bool text_mode = false;  ///< The model gets no tools, and its answer's code blocks are written as files.
};

/// The built-in agent: asks the model and runs its tools until it calls none. It runs inside an agent's jail.
void run_loop(const LoopOptions& options);

}  // namespace opsmith::agents
