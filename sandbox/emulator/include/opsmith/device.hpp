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

// Makes the device another chip, by its SoC name. False if the emulator has no such chip.
bool opsmith_device_select_chip(const char* name);
const char* opsmith_device_chip();

// Launches from now on share this many seconds; 0 lifts the limit. One that is making progress but would overrun it is
// given up, and it and later ones only have their buffers checked against the chip's. A hung one runs on.
void opsmith_device_limit_time(double seconds);
// Why a launch was given up since the limit was set, or null. Its outputs then mean nothing.
const char* opsmith_device_too_big();

uint64_t opsmith_device_launches();
uint64_t opsmith_device_bytes_to_host();
void opsmith_device_count_bytes_to_host(uint64_t bytes);
}
