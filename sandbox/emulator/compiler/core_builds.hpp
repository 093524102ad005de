// Joins a source's builds for vector and cube cores, so that each core runs its own.
#pragma once

#include <string>
#include <string_view>

namespace opsmith::emulator {

// Two modules in LLVM's text form.
struct CoreBuilds {
  std::string vector;
  std::string cube;
};

// Makes unoptimised modules fit to link together. The host's code is the vector build's, whose kernels now hand a cube
// core over to the cube build. That one shares no symbol that it defines, and runs no initialiser.
CoreBuilds join_builds(std::string_view vector, std::string_view cube);

// Whether a single build declares no task type, and may keep its cube work from the vector cores that a launch starts
// with. Only its two builds can tell.
bool may_hide_cube_work(std::string_view module);

// The source of a module, as the command line named it.
std::string source_of(std::string_view module);

}  // namespace opsmith::emulator
