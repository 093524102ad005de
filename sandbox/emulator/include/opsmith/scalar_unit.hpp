// What GetValue and SetValue consult inline, so that they call the runtime only when there is news.
#pragma once

#include <cstdint>

namespace opsmith::emulator {

// Of one 32-byte block of a core's memory.
enum class BlockState : uint8_t {
  unwritten,
  settled,    // the scalar unit may use it as it is
  in_flight,  // a vector or copy call has used it since the scalar unit last waited for them
};

constexpr uintptr_t cache_line_bytes = 64;
// Half of the chip's data cache, since lines that were only read take room in it too.
constexpr uintptr_t dirty_line_count = 256;

// A line of global memory that SetValue has changed in a core's cache.
struct DirtyLine {
  uintptr_t address;
  uint64_t written;  // a bit for each byte
};

struct ScalarUnit {
  DirtyLine& line_for(uintptr_t address) { return lines[address / cache_line_bytes % dirty_line_count]; }

  // Until the runtime counts them as work.
  int32_t local_accesses_left;
  int32_t global_accesses_left;
  uintptr_t stored_allocation;  // of the latest copy-out, until the scalar unit has waited for that
  DirtyLine lines[dirty_line_count];
};

}  // namespace opsmith::emulator
