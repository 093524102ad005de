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

// The first fault, or null. Once there is one, launches do nothing until a reset.
const char* opsmith_device_fault();
void opsmith_device_reset();

// Removes and returns the oldest note on silent hardware behaviour, or null. Valid until the next call.
const char* opsmith_device_take_note();

uint64_t opsmith_device_launches();
uint64_t opsmith_device_bytes_to_host();
void opsmith_device_count_bytes_to_host(uint64_t bytes);
}
