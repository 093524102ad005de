// AscendC's launch syntax is not C++, so the emulator's builds rewrite it first.
#pragma once

#include <string>
#include <string_view>

namespace opsmith::sandbox {

// Turns each `kernel<<<blocks, l2, stream>>>(arguments)` into a call of opsmith::emulator::launch, and has a kernel
// marked `__vector__`, `__cube__` or `__mix__(c, v)` declare that task type. Every line keeps its number. Comments,
// literals and anything malformed stay as they are, for the compiler to judge.
// In a host's source, which a card's build gives to g++, a launch is made an error.
std::string rewrite_launches(std::string_view source, bool is_host = false);

}  // namespace opsmith::sandbox
