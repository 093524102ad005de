// Faults, which end a launch, and notes on what the chip would do silently.
#pragma once

#include <sstream>
#include <string>

#include "opsmith/operands.hpp"

namespace opsmith::emulator {

template <typename... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

// "13 float elements (52 bytes)"
std::string describe_span(DType type, int64_t bytes);

// Keeps the first fault only. `where` names the core, if one was running.
void record_fault(const Call& call, const std::string& where, const std::string& message);

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fault(const Call& call, const Parts&... parts) {
  // Static, because nothing on a faulting core's stack is destroyed.
  static thread_local std::string message;
  message = text(parts...);
  raise_fault(call, message.c_str());
}

// There is one note for each line of a kernel, and only a few in all.
bool wants_note(const Call& call);
void record_note(const Call& call, const std::string& message);

template <typename... Parts>
[[gnu::cold, gnu::noinline]] void note(const Call& call, const Parts&... parts) {
  if (wants_note(call)) record_note(call, text(parts...));
}

}  // namespace opsmith::emulator
