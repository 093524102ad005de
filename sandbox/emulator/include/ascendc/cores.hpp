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
#define ASCEND_IS_AIC (::opsmith::emulator::core_identity().is_cube)
#define ASCEND_IS_AIV (!ASCEND_IS_AIC)
#define g_coreType (ASCEND_IS_AIC ? ::AscendC::AIC : ::AscendC::AIV)

inline uint8_t* GetSysWorkSpacePtr() {
  return opsmith::emulator::system_workspace();
}

namespace AscendC {

constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;
constexpr uint32_t RESERVED_WORKSPACE = 16 * 1024 * 1024;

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

inline void SetSysWorkspace(uint8_t* workspace) {
  emulator::set_system_workspace(workspace);
}

inline uint8_t* GetUserWorkspace(uint8_t* workspace) {
  return workspace + RESERVED_WORKSPACE;
}

}  // namespace AscendC
