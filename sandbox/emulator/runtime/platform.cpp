#include "sandbox/emulator/runtime/core.hpp"
#include "tiling/platform/platform_ascendc.h"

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
      return int64_t{192} << 20;
    case CoreMemType::HBM:
      return int64_t{64} << 30;
  }
  return 0;
}

}  // namespace

uint32_t PlatformAscendC::GetCoreNumAic() const {
  return emulator::physical_cube_cores;
}

uint32_t PlatformAscendC::GetCoreNumAiv() const {
  return emulator::physical_vector_cores;
}

void PlatformAscendC::GetCoreMemSize(CoreMemType memory, uint64_t& bytes) const {
  bytes = capacity_of(memory);
}

uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() const {
  return 16 << 20;
}

}  // namespace platform_ascendc
