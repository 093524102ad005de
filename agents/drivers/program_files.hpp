#pragma once

#include <vector>

#include "base/files.hpp"

namespace opsmith::agents {

/// A program that a user named, as a jail must see it.
struct ProgramFiles {
  /// Its real path, after any interpreter that its first line has `env` find: PATH is another in the jail.
  std::vector<std::string> command;
  /// The program, its npm package if it lies in one, and that interpreter.
  std::vector<fs::path> readable;
};

ProgramFiles locate_program_files(const fs::path& program);

}  // namespace opsmith::agents
