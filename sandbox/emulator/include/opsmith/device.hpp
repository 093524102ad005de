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

// The cost model times the launches and copies from now on. With `samples_blocks` a launch runs only a few of its
// blocks, new memory holds zeros, and results are of no use. False if the controls are locked with another key.
bool opsmith_device_begin_estimate(uint64_t key, bool samples_blocks, bool traces);
// For a copy or a fill that is no kernel's.
void opsmith_device_time_copy(const char* name, uint64_t read, uint64_t written, bool is_with_the_host);
// These give JSON, which is valid until the next call of either. The bytes set the floor.
const char* opsmith_device_estimate(uint64_t input_bytes, uint64_t output_bytes);
const char* opsmith_device_trace();
// Fills an allocation with copies of `values`, and takes memory only for the pages that are written later. The bytes
// must be whole pages.
bool opsmith_device_fill_lazily(void* allocation, const void* values, size_t bytes);

uint64_t opsmith_device_launches();
uint64_t opsmith_device_bytes_to_host();
void opsmith_device_count_bytes_to_host(uint64_t bytes);
}
