// What a host may ask about the chip, to work out a tiling.
#pragma once

#include <cstdint>

namespace fe {
class PlatFormInfos;
}  // namespace fe

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM };
enum class SocVersion { ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND910_93 };

class PlatformAscendC {
 public:
  explicit PlatformAscendC(fe::PlatFormInfos* /*platform*/ = nullptr) {}

  uint32_t GetCoreNumAic() const;
  uint32_t GetCoreNumAiv() const;
  uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
  void GetCoreMemSize(CoreMemType memory, uint64_t& bytes) const;
  uint32_t GetLibApiWorkSpaceSize() const;
  // A3 has the same cores.
  SocVersion GetSocVersion() const { return SocVersion::ASCEND910B; }

  // The blocks to launch for `slices` pieces of vector work, when a block has a cube core and its vector cores.
  uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
    if (cube_cores == 0 || cube_cores > vector_cores) return slices;
    const uint32_t ratio = vector_cores / cube_cores;
    return (slices + ratio - 1) / ratio;
  }
};

class PlatformAscendCManager {
 public:
  static PlatformAscendC* GetInstance(const char* /*soc_version*/ = nullptr) {
    static PlatformAscendC platform;
    return &platform;
  }
};

}  // namespace platform_ascendc
