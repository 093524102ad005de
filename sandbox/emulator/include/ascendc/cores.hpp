// Task types, block indices and the workspace.
#pragma once

#include "ascendc/language.hpp"
#include "opsmith/core_calls.hpp"

enum KernelMetaType : uint8_t {
  KERNEL_TYPE_AIV_ONLY,
  KERNEL_TYPE_AIC_ONLY,
  KERNEL_TYPE_MIX_AIV_1_0,
  KERNEL_TYPE_MIX_AIC_1_0,
  KERNEL_TYPE_MIX_AIC_1_1,
  KERNEL_TYPE_MIX_AIC_1_2,
};

// The toolkit reads a task type as text, and compiles none of it: so any name builds, also outside a function.
#define OPSMITH_JOINED(a, b) a##b
#define OPSMITH_TASK_TYPE(number, applies, type)                           \
  [[maybe_unused]] const bool OPSMITH_JOINED(opsmith_task_type_, number) = \
      (applies) &&                                                         \
      ::opsmith::emulator::name_task_type({"KERNEL_TASK_TYPE", ::opsmith::emulator::Site::here()}, #type);
#define KERNEL_TASK_TYPE_DEFAULT(type) OPSMITH_TASK_TYPE(__COUNTER__, true, type)
#define KERNEL_TASK_TYPE(key, type) OPSMITH_TASK_TYPE(__COUNTER__, TILING_KEY_IS(key), type)
#define TILING_KEY_VAR (::opsmith::emulator::tiling_key())
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#ifdef OPSMITH_CORE_KIND
#define ASCEND_IS_AIC constexpr(g_coreType == ::AscendC::AIC)
#define ASCEND_IS_AIV constexpr(g_coreType == ::AscendC::AIV)
#else
#define ASCEND_IS_AIC (::opsmith::emulator::is_on_a_cube_core())
#define ASCEND_IS_AIV (!ASCEND_IS_AIC)
#endif
#define ASCEND_IS_NOT_AIC ASCEND_IS_AIV
#define ASCEND_IS_NOT_AIV ASCEND_IS_AIC

#define ascendc_assert(condition, ...) \
  ((condition)                         \
       ? void()                        \
       : ::opsmith::emulator::raise_fault({"assert", ::opsmith::emulator::Site::here()}, "failed: " #condition))
#ifndef assert
#define assert ascendc_assert
#endif

inline GM_ADDR GetSysWorkSpacePtr() {
  return (GM_ADDR)opsmith::emulator::system_workspace();
}

namespace AscendC {

constexpr int32_t MIX = 0;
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

// Cores signal each other without that address here.
inline void SetSyncBaseAddr(uint64_t /*address*/) {}

// These change only speed, or what a profiler shows.
inline void ICachePreLoad(int64_t /*length*/) {}
inline void MetricsProfStart() {}
inline void MetricsProfStop() {}
inline void PrintTimeStamp(uint32_t /*label*/) {}

}  // namespace AscendC

#ifdef OPSMITH_CORE_KIND
constexpr int32_t g_coreType = AscendC::OPSMITH_CORE_KIND;
#endif
