// What a kernel's scalar code calls for the cost model. Host code in the same source calls it too, to no effect.
#include <utility>

#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/work.hpp"

namespace opsmith::emulator {

namespace {

// Only now does it show which memory a raw pointer leads to.
[[gnu::noinline]] void count_element_in_a_new_line(uintptr_t address) {
  constexpr uintptr_t page_bytes = 4096;
  Core* const core = find_current_core();
  if (core == nullptr) return;
  CoreStorage& storage = *core->storage;
  ScalarUnit& unit = storage.cache.unit;
  uintptr_t offset = storage.traffic.cache_offset(address);
  if (offset == 0) {
    const auto& ub = storage.bytes[static_cast<size_t>(Memory::ub)];
    if (address - reinterpret_cast<uintptr_t>(ub.data()) < ub.size() * sizeof ub[0]) {
      ++unit.code.local_elements;
      return;
    }
    // The stack and constants are not looked up over and over.
    uintptr_t& page = core->pages_of_no_tensor[address / page_bytes % core->pages_of_no_tensor.size()];
    if (page == address / page_bytes) return;
    offset = locate_global(address, DType::uint8).cache_offset;
    if (offset == 0) {
      page = address / page_bytes;
      return;
    }
  }
  ++unit.code.global_elements;
  unit.use_cache(address + offset);
  // Counting takes time, which the watchdog must allow for.
  if (unit.code.loop != nullptr) charge({"a C++ loop", *unit.code.loop}, work_of::run);
  auto& recent = unit.recent_raw_lines_for(address);
  recent[1] = std::exchange(recent[0], address / cache_line_bytes);
}

}  // namespace

void ScalarUnit::use_older_line(uint32_t line) {
  uint32_t moved = line;
  for (uint32_t& cached : cached_lines[line % cache_sets]) {
    std::swap(cached, moved);
    if (moved == line) return;
  }
  const int64_t access = code.global_elements - global_accesses_left;
  ++(access == std::exchange(access_of_latest_miss, access) + 1 ? following_misses : lone_misses);
}

extern "C" ScalarCode* opsmith_scalar_code() {
  static thread_local ScalarUnit on_the_host;
  Core* const core = find_current_core();
  return core == nullptr ? &on_the_host.code : &core->storage->cache.unit.code;
}

extern "C" void opsmith_count_element(ScalarCode* code, uintptr_t address) {
  static_assert(offsetof(ScalarUnit, code) == 0);
  const auto& recent = reinterpret_cast<ScalarUnit*>(code)->recent_raw_lines_for(address);
  if (recent[0] != address / cache_line_bytes && recent[1] != address / cache_line_bytes)
    return count_element_in_a_new_line(address);
  ++code->global_elements;
}

// The scalar unit moves eight bytes at a time.
extern "C" void opsmith_count_bytes(ScalarCode* code, uintptr_t address, uint64_t bytes) {
  for (uint64_t at = 0; at < bytes; at += sizeof(uint64_t)) opsmith_count_element(code, address + at);
  code->operations[0] += static_cast<int64_t>(bytes / sizeof(uint64_t));
}

}  // namespace opsmith::emulator
