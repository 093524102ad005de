// Turns AscendC into a binary that aclrtBinaryLoadFromData takes, by running clang.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace opsmith::emulator {

struct Sources {
  std::string name;
  std::string text;
  std::map<std::string, std::string> headers;        // by relative path
  std::map<std::string, std::string> lowered_names;  // by name expression
};

struct Compilation {
  std::string binary;  // empty if the sources are at fault
  std::string log;
};

// Throws if the machine is at fault.
Compilation compile(const Sources& sources, const std::vector<std::string>& options);

}  // namespace opsmith::emulator
