// Task types, block indices and the workspace.
#pragma once

#include "ascendc/language.hpp"
#include "opsmith/core_calls.hpp"

constexpr opsmith::emulator::TaskType KERNEL_TYPE_AIV_ONLY{0, 1};
constexpr opsmith::emulator::TaskType KERNEL_TYPE_AIC_ONLY{1, 0};
constexpr opsmith::emulator::TaskType KERNEL_TYPE_MIX_AIV_1_0{0, 1};
constexpr opsmith::emulator::TaskType KERNEL_TYPE_MIX_AIC_1_0{1, 0};
constexpr opsmith::emulator::TaskType KERNEL_TYPE_MIX_AIC_1_1{1, 1};
constexpr opsmith::emulator::TaskType KERNEL_TYPE_MIX_AIC_1_2{1, 2};

#define KERNEL_TASK_TYPE_DEFAULT(type) ::opsmith::emulator::declare_task_type(type)
#define KERNEL_TASK_TYPE(key, type) (TILING_KEY_IS(key) ? KERNEL_TASK_TYPE_DEFAULT(type) : void())
#define TILING_KEY_VAR (::opsmith::emulator::tiling_key())
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define ASCEND_IS_AIC (::opsmith::emulator::core_identity().is_cube)
#define ASCEND_IS_AIV (!ASCEND_IS_AIC)
#define g_coreType (ASCEND_IS_AIC ? ::AscendC::AIC : ::AscendC::AIV)

inline GM_ADDR GetSysWorkSpacePtr() {
  return (GM_ADDR)opsmith::emulator::system_workspace();
}

namespace AscendC {

constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;
constexpr uint32_t RESERVED_WORKSPACE = emulator::system_workspace_bytes;

inline int64_t GetBlockIdx() {
  return emulator::core_identity().block_index;
}

inline int64_t GetBlockNum() {
  return emulator::core_identity().block_count;
}

inline int64_t GetSubBlockIdx() {
  return emulator::core_identity().sub_block_index;
}

inline int64_t GetSubBlockNum() {
  return emulator::core_identity().sub_block_count;
}

inline int64_t GetTaskRation() {
  return GetSubBlockNum();
}

using ::GetSysWorkSpacePtr;

inline int64_t GetTaskRatio() {
  return GetSubBlockNum();
}

inline int64_t GetSystemCycle() {
  return emulator::system_cycle();
}

constexpr int16_t GetDataBlockSizeInBytes() {
  return emulator::block_bytes;
}

inline void SetSysWorkspace(GM_ADDR workspace) {
  emulator::set_system_workspace((uint8_t*)workspace);
}

inline void SetSysWorkSpace(GM_ADDR workspace) {
  SetSysWorkspace(workspace);
}

inline GM_ADDR GetUserWorkspace(GM_ADDR workspace) {
  return (GM_ADDR)emulator::user_workspace((uint8_t*)workspace);
}

inline void Trap(emulator::Site site = emulator::Site::here()) {
  emulator::raise_fault({"Trap", site}, "stopped the kernel");
}

}  // namespace AscendC
