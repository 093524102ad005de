// Synchronisation between the pipes of a core, and between cores.
#pragma once

#include "ascendc/tensors.hpp"
#include "opsmith/core_calls.hpp"

inline void set_flag(pipe_t from, pipe_t to, event_t id,
                     opsmith::emulator::Site site = opsmith::emulator::Site::here()) {
  opsmith::emulator::set_flag({"set_flag", site}, {opsmith::emulator::Pipe(from), opsmith::emulator::Pipe(to)}, id);
}

inline void wait_flag(pipe_t from, pipe_t to, event_t id,
                      opsmith::emulator::Site site = opsmith::emulator::Site::here()) {
  opsmith::emulator::wait_flag({"wait_flag", site}, {opsmith::emulator::Pipe(from), opsmith::emulator::Pipe(to)}, id);
}

// The device compiler orders vector calls by itself.
inline void pipe_barrier(pipe_t pipe) {
  if (pipe != PIPE_V) opsmith::emulator::drain_pipe(opsmith::emulator::Pipe(pipe));
}

namespace AscendC {

using TEventID = int8_t;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares an enumerator
#define OPSMITH_EVENT(from, to) from##_##to = (PIPE_##from * emulator::pipe_count + PIPE_##to)
#define OPSMITH_EVENTS(a, b) OPSMITH_EVENT(a, b), OPSMITH_EVENT(b, a)
enum class HardEvent : uint8_t {
  OPSMITH_EVENTS(MTE2, MTE1),
  OPSMITH_EVENTS(MTE1, M),
  OPSMITH_EVENTS(MTE2, V),
  OPSMITH_EVENTS(MTE3, V),
  OPSMITH_EVENTS(M, V),
  OPSMITH_EVENTS(MTE3, MTE1),
  OPSMITH_EVENTS(MTE1, V),
  OPSMITH_EVENTS(MTE2, M),
  OPSMITH_EVENTS(M, FIX),
  OPSMITH_EVENTS(MTE3, MTE2),
  OPSMITH_EVENTS(S, V),
  OPSMITH_EVENTS(S, MTE2),
  OPSMITH_EVENTS(S, MTE3),
  OPSMITH_EVENTS(MTE2, FIX),
  OPSMITH_EVENTS(MTE1, FIX),
  OPSMITH_EVENT(V, V),
  OPSMITH_EVENT(FIX, S),
  OPSMITH_EVENT(M, S),
  OPSMITH_EVENT(FIX, MTE3),
  OPSMITH_EVENT(FIX, FIX),
};
#undef OPSMITH_EVENT
#undef OPSMITH_EVENTS

constexpr emulator::Route route_of(HardEvent event) {
  return {emulator::Pipe(static_cast<int>(event) / emulator::pipe_count),
          emulator::Pipe(static_cast<int>(event) % emulator::pipe_count)};
}

// In a mixed kernel each kind of core skips the flags of the other's pipes.
inline bool is_for_other_core(HardEvent event) {
  const auto has_end = [route = route_of(event)](emulator::Pipe pipe) {
    return route.from == pipe || route.to == pipe;
  };
  if (emulator::core_identity().is_cube) return has_end(emulator::Pipe::vector);
  return has_end(emulator::Pipe::cube) || has_end(emulator::Pipe::load);
}

enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

template <MemDsbT memory>
void DataSyncBarrier() {
  emulator::drain_pipes();
}

template <pipe_t pipe>
void PipeBarrier() {
  static_assert(pipe != PIPE_S, "PipeBarrier<PIPE_S> is not allowed: the scalar pipe is always in order");
  pipe_barrier(pipe);
}

template <HardEvent event>
void SetFlag(int32_t id, emulator::Site site = emulator::Site::here()) {
  if (!is_for_other_core(event)) emulator::set_flag({"SetFlag", site}, route_of(event), id);
}

template <HardEvent event>
void WaitFlag(int32_t id, emulator::Site site = emulator::Site::here()) {
  if (!is_for_other_core(event)) emulator::wait_flag({"WaitFlag", site}, route_of(event), id);
}

template <pipe_t from, pipe_t to>
class TQueSync {
 public:
  void SetFlag(TEventID id, emulator::Site site = emulator::Site::here()) { ::set_flag(from, to, event_t(id), site); }
  void WaitFlag(TEventID id, emulator::Site site = emulator::Site::here()) { ::wait_flag(from, to, event_t(id), site); }
};

template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& counters, const LocalTensor<int32_t>& /*scratch*/, int32_t cores = 0,
             emulator::Site site = emulator::Site::here()) {
  emulator::sync_through_memory({"SyncAll", site}, isAIVOnly, counters.ref(), cores);
}

template <bool isAIVOnly = true>
void SyncAll(emulator::Site site = emulator::Site::here()) {
  emulator::sync_all({"SyncAll", site}, isAIVOnly);
}

template <uint8_t mode, pipe_t pipe>
void CrossCoreSetFlag(uint16_t id, emulator::Site site = emulator::Site::here()) {
  static_assert(mode <= 2, "CrossCoreSetFlag: A2 has modes 0, 1 and 2");
  emulator::set_cross_core_flag({"CrossCoreSetFlag", site}, mode, emulator::Pipe(pipe), id);
}

template <uint8_t mode = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t id, emulator::Site site = emulator::Site::here()) {
  if (mode != 0) emulator::imply_task_type({1, 2});
  emulator::wait_cross_core_flag({"CrossCoreWaitFlag", site}, id);
}

}  // namespace AscendC
