// Device allocations: host pages that are inaccessible outside launches and copies.
#pragma once

#include "sandbox/emulator/runtime/dtypes.hpp"

namespace opsmith::emulator {

// The chip's allocator rounds a request up to 32 bytes and adds 32 more.
constexpr int64_t with_slack(int64_t bytes) {
  return round_up(bytes, block_bytes) + block_bytes;
}

// Whether both ends of the allocation were still unwritten when the launch began.
bool began_unwritten(uintptr_t allocation);

// Makes every allocation accessible for as long as it lives.
class AllMemoryOpen {
 public:
  AllMemoryOpen();
  AllMemoryOpen(const AllMemoryOpen&) = delete;
  AllMemoryOpen& operator=(const AllMemoryOpen&) = delete;
  ~AllMemoryOpen();
};

}  // namespace opsmith::emulator
