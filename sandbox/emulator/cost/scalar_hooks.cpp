// What a kernel's scalar code calls for the cost model. Host code in the same source calls it too, to no effect.
#include <utility>

#include "sandbox/emulator/runtime/core.hpp"

namespace opsmith::emulator {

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
  alignas(ScalarUnit) static thread_local ScalarCode on_the_host;
  Core* const core = find_current_core();
  return core == nullptr ? &on_the_host : &core->storage->cache.unit.code;
}

// Only now does it show which memory a raw pointer leads to.
extern "C" void opsmith_count_element(uintptr_t address) {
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
}

}  // namespace opsmith::emulator
