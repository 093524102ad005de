// A candidate shares its process with the emulator, so the judge's worker locks the controls before it loads one.
#pragma once

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

bool are_controls_locked();

// How many threads a launch may use.
int usable_threads();

}  // namespace opsmith::emulator
#pragma GCC visibility pop
