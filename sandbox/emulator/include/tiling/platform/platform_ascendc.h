// What a host may ask about the chip, to work out a tiling.
#pragma once

#include <cstdint>

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM };
enum class SocVersion { ASCEND910, ASCEND910B, ASCEND310P };

class PlatformAscendC {
 public:
  uint32_t GetCoreNumAic() const;
  uint32_t GetCoreNumAiv() const;
  uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
  void GetCoreMemSize(CoreMemType memory, uint64_t& bytes) const;
  uint32_t GetLibApiWorkSpaceSize() const;
  SocVersion GetSocVersion() const { return SocVersion::ASCEND910B; }
};

class PlatformAscendCManager {
 public:
  static PlatformAscendC* GetInstance(const char* /*soc_version*/ = nullptr) {
    static PlatformAscendC platform;
    return &platform;
  }
};

}  // namespace platform_ascendc
