// Ends a process that hangs where no work is counted: in the host, or in a kernel's loop that calls nothing.
#pragma once

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

// From now on the process may compute for `seconds` of CPU time beyond what its counted work explains, and may sleep
// for as long at a stretch. With 0 it is not watched.
void set_watchdog(double seconds);

}  // namespace opsmith::emulator
#pragma GCC visibility pop
