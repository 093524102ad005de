// Device allocations: host pages that are inaccessible outside launches and copies.
#pragma once

namespace opsmith::emulator {

// Makes every allocation accessible for as long as it lives.
class AllMemoryOpen {
 public:
  AllMemoryOpen();
  AllMemoryOpen(const AllMemoryOpen&) = delete;
  AllMemoryOpen& operator=(const AllMemoryOpen&) = delete;
  ~AllMemoryOpen();
};

}  // namespace opsmith::emulator
