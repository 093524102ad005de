// The host's view of the emulated device. It is plain C so that any C++ ABI, and ctypes, can call it.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {

// Fresh memory holds 0xff bytes, a NaN in every float type. Null when memory has run out.
void* opsmith_device_allocate(size_t bytes);
void opsmith_device_free(void* allocation);

// Host code can touch an allocation only between these two calls, which nest.
// Opening fails unless all the bytes lie in one allocation.
bool opsmith_device_open(const void* address, size_t bytes);
void opsmith_device_close(const void* address);

// The first fault, or null. Once there is one, launches do nothing until a reset, which also clears the reports.
const char* opsmith_device_fault();
void opsmith_device_reset();

// What kernels did that the chip lets pass in silence, in launches after the first `launches`. `concern` is "notes",
// "warnings" or "hazards". Null if there are no more than `index`; else valid until the next call.
const char* opsmith_device_report(const char* concern, uint64_t launches, size_t index);

// Makes the device another chip, by its SoC name. False if the emulator has no such chip.
bool opsmith_device_select_chip(const char* name);
const char* opsmith_device_chip();

// Launches from now on share as much work as the emulator nominally does in `seconds`, and fault beyond it. 0 is no
// limit. The first key other than 0 locks the controls for good: other keys are refused, nothing resets the device or
// selects a chip, and the process exits with the status below if it hangs for `seconds`.
bool opsmith_device_limit_work(uint64_t key, double seconds);
constexpr int opsmith_device_hang_status = 124;
// Since the limit was last set.
double opsmith_device_seconds_of_work();

uint64_t opsmith_device_launches();
uint64_t opsmith_device_bytes_to_host();
void opsmith_device_count_bytes_to_host(uint64_t bytes);
}
