// Faults, which end a launch, and notes on what the chip would do silently.
#pragma once

#include <sstream>
#include <string>

#include "opsmith/operands.hpp"

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

template <typename... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

// Prints as "13 float elements (52 bytes)".
struct Span {
  DType type;
  int64_t bytes;
};
std::ostream& operator<<(std::ostream& stream, const Span& span);

// `where` names the core, if one was running.
std::string report(const Call& call, const std::string& where, const std::string& message);
// Keeps the first only.
void record_fault(const std::string& report);

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fault(const Call& call, const Parts&... parts) {
  // Static, because nothing on a faulting core's stack is destroyed.
  static thread_local std::string message;
  message = text(parts...);
  raise_fault(call, message.c_str());
}

// After an effect the results here are the chip's. A warning is as harmless, but is shown even on a pass. After a
// hazard the results may be right here and wrong there.
enum class Concern : uint8_t { effect, warning, hazard };

// There is one note of each kind for each line of a kernel, and only a few of each concern. Reading them removes none,
// and one gives way only to a later launch's of the same concern.
bool wants_note(const Call& call, Concern concern, std::string_view kind);
void record_note(const Call& call, Concern concern, std::string_view kind, const std::string& where,
                 const std::string& message);
std::string describe_running_core();

// The opening words stand for the kind.
template <Concern concern = Concern::effect, typename... Parts>
[[gnu::cold, gnu::noinline]] void note(const Call& call, const char* opening, const Parts&... parts) {
  if (wants_note(call, concern, opening))
    record_note(call, concern, opening, describe_running_core(), text(opening, parts...));
}

}  // namespace opsmith::emulator
#pragma GCC visibility pop
