// Ends a process that hangs where no work is counted: in the host, or in a kernel's loop that calls nothing.
#pragma once

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

// From now on the process may compute for `seconds` of CPU time beyond what its counted work explains, and may sleep
// for as long at a stretch. With 0 it is not watched.
void set_watchdog(double seconds);

// Says why on the watchdog's own descriptor, so that the words are not taken for a candidate's prints.
[[noreturn]] void abort_process(const char* why);

}  // namespace opsmith::emulator
#pragma GCC visibility pop
