// Synchronisation between the pipes of a core, and between cores.
#pragma once

#include "ascendc/tensors.hpp"
#include "opsmith/core_calls.hpp"

// A core's pipes run in program order here, so a barrier has nothing to wait for.
inline void pipe_barrier(pipe_t /*pipe*/) {}

namespace AscendC {

using TEventID = int8_t;

enum class HardEvent : uint8_t {
  MTE2_MTE1,
  MTE1_MTE2,
  MTE1_M,
  M_MTE1,
  MTE2_V,
  V_MTE2,
  MTE3_V,
  V_MTE3,
  M_V,
  V_M,
  V_V,
  MTE3_MTE1,
  MTE1_MTE3,
  MTE1_V,
  MTE2_M,
  M_MTE2,
  V_MTE1,
  M_FIX,
  FIX_M,
  MTE3_MTE2,
  MTE2_MTE3,
  S_V,
  V_S,
  S_MTE2,
  MTE2_S,
  S_MTE3,
  MTE3_S,
  MTE2_FIX,
  FIX_MTE2,
  FIX_S,
  M_S,
  FIX_MTE3,
  MAX
};
static_assert(static_cast<int>(HardEvent::MAX) <= emulator::max_event_kinds);

template <pipe_t pipe>
void PipeBarrier() {
  static_assert(pipe != PIPE_S, "PipeBarrier<PIPE_S> is not allowed: the scalar pipe is always in order");
}

template <HardEvent event>
void SetFlag(int32_t id, emulator::Site site = emulator::Site::here()) {
  emulator::set_flag({"SetFlag", site}, static_cast<int>(event), id);
}

template <HardEvent event>
void WaitFlag(int32_t id, emulator::Site site = emulator::Site::here()) {
  emulator::wait_flag({"WaitFlag", site}, static_cast<int>(event), id);
}

template <bool isAIVOnly = true>
void SyncAll(emulator::Site site = emulator::Site::here()) {
  emulator::sync_all({"SyncAll", site}, isAIVOnly);
}

template <uint8_t mode, pipe_t pipe>
void CrossCoreSetFlag(uint16_t id, emulator::Site site = emulator::Site::here()) {
  static_assert(mode <= 2, "CrossCoreSetFlag: A2 has modes 0, 1 and 2");
  emulator::set_cross_core_flag({"CrossCoreSetFlag", site}, mode, id);
}

template <uint8_t mode = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t id, emulator::Site site = emulator::Site::here()) {
  if (mode != 0) emulator::imply_task_type({1, 2});
  emulator::wait_cross_core_flag({"CrossCoreWaitFlag", site}, id);
}

}  // namespace AscendC
