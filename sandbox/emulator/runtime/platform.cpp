// Which chip the emulator is, and what hosts may ask about it.
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "opsmith/device.hpp"
#include "runtime/rt_ffts.h"
#include "sandbox/emulator/runtime/controls.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "tiling/platform/platform_ascendc.h"

namespace opsmith::emulator {
namespace {

const Chip*& chosen_chip() {
  static const Chip* chosen = [] {
    const char* const name = std::getenv(chip_variable);
    const Chip* const named = name == nullptr ? &chips.front() : find_chip(name);
    if (named != nullptr) return named;
    std::fprintf(stderr, "%s is %s, which is no Atlas A2 or A3 chip\n", chip_variable, name);
    std::exit(EXIT_FAILURE);
  }();
  return chosen;
}

}  // namespace

const Chip& chip() {
  return *chosen_chip();
}

int64_t system_cycle() {
  using Cycles = std::chrono::duration<int64_t, std::ratio<1, 50'000'000>>;
  return std::chrono::duration_cast<Cycles>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

extern "C" int32_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* bytes) {
  // Device memory, since hosts pass it to kernels as a pointer too.
  static void* const control = opsmith_device_allocate(block_bytes);
  *address = reinterpret_cast<uintptr_t>(control);
  *bytes = block_bytes;
  return 0;
}

extern "C" bool opsmith_device_select_chip(const char* name) {
  const Chip* const named = are_controls_locked() ? nullptr : find_chip(name);
  if (named != nullptr) chosen_chip() = named;
  return named != nullptr;
}

extern "C" const char* opsmith_device_chip() {
  return chip().name.data();  // NOLINT(bugprone-suspicious-stringview-data-usage): it views a literal
}

}  // namespace opsmith::emulator

namespace platform_ascendc {
namespace {

namespace emulator = opsmith::emulator;

int64_t capacity_of(CoreMemType memory) {
  switch (memory) {
    case CoreMemType::L0_A:
      return spec_of(emulator::Memory::l0a).capacity;
    case CoreMemType::L0_B:
      return spec_of(emulator::Memory::l0b).capacity;
    case CoreMemType::L0_C:
      return spec_of(emulator::Memory::l0c).capacity;
    case CoreMemType::L1:
      return spec_of(emulator::Memory::l1).capacity;
    case CoreMemType::UB:
      return spec_of(emulator::Memory::ub).capacity;
    case CoreMemType::L2:
      return emulator::chip().l2_mib << 20;
    case CoreMemType::HBM:
      return emulator::chip().memory_gib << 30;
  }
  return 0;
}

}  // namespace

uint32_t PlatformAscendC::GetCoreNumAic() const {
  return emulator::chip().cube_cores;
}

uint32_t PlatformAscendC::GetCoreNumAiv() const {
  return emulator::chip().vector_cores();
}

void PlatformAscendC::GetCoreMemSize(CoreMemType memory, uint64_t& bytes) const {
  bytes = capacity_of(memory);
}

uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() const {
  return emulator::system_workspace_bytes;
}

}  // namespace platform_ascendc
