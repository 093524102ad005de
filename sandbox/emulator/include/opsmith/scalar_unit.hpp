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

class Site;

// What a kernel's own C++ has done since the cost model last looked. kernelc adds the code that counts it.
struct ScalarCode {
  int64_t operations[4];    // on integers, on floats, divisions and branches
  const Site* loop;         // the innermost one that ran last
  int64_t global_elements;  // reached through raw pointers, like the next
  int64_t local_elements;
};

// The cost model's data cache has 32 KiB in four ways, which is the shape that explains published timings.
constexpr uintptr_t cache_sets = 128;
constexpr int cache_ways = 4;
constexpr uintptr_t raw_line_count = 16;

struct ScalarUnit {
  DirtyLine& line_for(uintptr_t address) { return lines[address / cache_line_bytes % dirty_line_count]; }

  void use_cache(uintptr_t address) {
    const auto line = static_cast<uint32_t>(address / cache_line_bytes);
    if (__builtin_expect(cached_lines[line % cache_sets][0] != line, 0)) use_older_line(line);
  }
  void use_older_line(uint32_t line);
  auto& recent_raw_lines_for(uintptr_t address) {
    return recent_raw_lines[address / cache_line_bytes % raw_line_count];
  }

  alignas(32) ScalarCode code;
  // Until the runtime counts them as work.
  int32_t local_accesses_left;
  int32_t global_accesses_left;
  uintptr_t stored_allocation;  // of the latest copy-out, until the scalar unit has waited for that
  int64_t lone_misses;
  int64_t following_misses;  // each straight after another, with which it overlaps
  int64_t access_of_latest_miss;
  uintptr_t recent_raw_lines[raw_line_count][2];  // in global memory, and so in the cache
  uint32_t cached_lines[cache_sets][cache_ways];  // the latest used comes first
  DirtyLine lines[dirty_line_count];
};

}  // namespace opsmith::emulator
