// TPipe, and the queues and buffers that it carves out of a core's memories.
#pragma once

#include "ascendc/sync.hpp"
#include "ascendc/tensors.hpp"
#include "opsmith/core_calls.hpp"

namespace AscendC {
enum class TPosition { GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, TSCM };
using QuePosition = TPosition;
}  // namespace AscendC

namespace opsmith::emulator {

constexpr Memory memory_at(AscendC::TPosition position) {
  using AscendC::TPosition;
  switch (position) {
    case TPosition::A1:
    case TPosition::B1:
    case TPosition::C1:
    case TPosition::TSCM:
      return Memory::l1;
    case TPosition::A2:
      return Memory::l0a;
    case TPosition::B2:
      return Memory::l0b;
    case TPosition::CO1:
      return Memory::l0c;
    default:
      return Memory::ub;
  }
}

}  // namespace opsmith::emulator

namespace AscendC {

template <TPosition source, TPosition destination, int32_t depth, auto mask = 0>
class TQueBind {
 public:
  template <typename T>
  LocalTensor<T> AllocTensor(emulator::Site site = emulator::Site::here()) {
    return LocalTensor<T>(emulator::allocate_tensor({"AllocTensor", site}, queue_));
  }

  template <typename T>
  void AllocTensor(LocalTensor<T>& tensor, emulator::Site site = emulator::Site::here()) {
    tensor = AllocTensor<T>(site);
  }

  template <typename T>
  bool EnQue(const LocalTensor<T>& tensor, emulator::Site site = emulator::Site::here()) {
    emulator::enqueue_tensor({"EnQue", site}, queue_, tensor.ref());
    return true;
  }

  template <TPosition from, TPosition to, typename T>
  bool EnQue(const LocalTensor<T>& tensor, emulator::Site site = emulator::Site::here()) {
    return EnQue<T>(tensor, site);
  }

  template <typename T>
  LocalTensor<T> DeQue(emulator::Site site = emulator::Site::here()) {
    return LocalTensor<T>(emulator::dequeue_tensor({"DeQue", site}, queue_, {}));
  }

  template <TPosition from, TPosition to, typename T>
  LocalTensor<T> DeQue(emulator::Site site = emulator::Site::here()) {
    return DeQue<T>(site);
  }

  template <typename T>
  void DeQue(LocalTensor<T>& tensor, emulator::Site site = emulator::Site::here()) {
    tensor = LocalTensor<T>(emulator::dequeue_tensor({"DeQue", site}, queue_, tensor.ref()));
  }

  template <typename T>
  void FreeTensor(const LocalTensor<T>& tensor, emulator::Site site = emulator::Site::here()) {
    emulator::free_tensor({"FreeTensor", site}, queue_, tensor.ref());
  }

  bool HasTensorInQue() const { return queue_.queued_count > 0; }
  int32_t GetTensorCountInQue() const { return queue_.queued_count; }
  bool VacantInQue() const { return queue_.queued_count < depth; }
  bool HasIdleBuffer() const {
    for (int index = 0; index < queue_.buffer_count; ++index) {
      if (queue_.states[index] == emulator::Queue::State::free) return true;
    }
    return false;
  }

  // Queues hold no event ids here.
  void FreeAllEvent() {}

 protected:
  friend class TPipe;

  emulator::Queue queue_{emulator::memory_at(destination == TPosition::GM ? source : destination), depth};
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<position, position, depth, mask> {};

template <TPosition position = TPosition::LCM>
class TBuf : public TQueBind<position, position, 0> {
 public:
  template <typename T>
  LocalTensor<T> Get(emulator::Site site = emulator::Site::here()) const {
    return LocalTensor<T>(emulator::slice_buffer({"TBuf::Get", site}, this->queue_, 0, 0));
  }

  template <typename T>
  LocalTensor<T> Get(uint32_t elements, emulator::Site site = emulator::Site::here()) const {
    const int64_t bytes = elements * int64_t{sizeof(T)};
    return {emulator::slice_buffer({"TBuf::Get", site}, this->queue_, 0, bytes), bytes};
  }

  template <typename T>
  LocalTensor<T> GetWithOffset(uint32_t elements, uint32_t byte_offset,
                               emulator::Site site = emulator::Site::here()) const {
    const int64_t bytes = elements * int64_t{sizeof(T)};
    return {emulator::slice_buffer({"TBuf::GetWithOffset", site}, this->queue_, byte_offset, bytes), bytes};
  }
};

class TPipe {
 public:
  TPipe(emulator::Site site = emulator::Site::here()) { emulator::open_pipe({"TPipe", site}, this); }
  TPipe(const TPipe&) = delete;
  TPipe& operator=(const TPipe&) = delete;
  ~TPipe() { Destroy(); }

  template <TPosition source, TPosition destination, int32_t depth, auto mask>
  bool InitBuffer(TQueBind<source, destination, depth, mask>& queue, uint8_t count, uint32_t bytes,
                  emulator::Site site = emulator::Site::here()) {
    emulator::init_buffers({"InitBuffer", site}, queue.queue_, count, bytes);
    return true;
  }

  template <TPosition position>
  bool InitBuffer(TBuf<position>& buffer, uint32_t bytes, emulator::Site site = emulator::Site::here()) {
    emulator::init_buffers({"InitBuffer", site}, buffer.queue_, 1, bytes);
    return true;
  }

  template <TPosition position>
  bool InitBuffer(TBuf<position>& /*buffer*/, uint8_t /*count*/, uint32_t /*bytes*/) {
    static_assert(sizeof(TBuf<position>) == 0, "A TBuf takes no buffer count: call InitBuffer(tbuf, bytes)");
    return false;
  }

  TEventID FetchEventID(HardEvent event, emulator::Site site = emulator::Site::here()) {
    return static_cast<TEventID>(emulator::find_event_id({"FetchEventID", site}, static_cast<int>(event), false));
  }

  template <HardEvent event>
  TEventID FetchEventID(emulator::Site site = emulator::Site::here()) {
    return FetchEventID(event, site);
  }

  template <HardEvent event>
  TEventID AllocEventID(emulator::Site site = emulator::Site::here()) {
    return static_cast<TEventID>(emulator::find_event_id({"AllocEventID", site}, static_cast<int>(event), true));
  }

  template <HardEvent event>
  void ReleaseEventID(TEventID id, emulator::Site site = emulator::Site::here()) {
    emulator::release_event_id({"ReleaseEventID", site}, static_cast<int>(event), id);
  }

  void Reset() { emulator::reset_pipe(); }
  void Destroy() { emulator::close_pipe(this); }
};

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() {
  return static_cast<AscendC::TPipe*>(opsmith::emulator::open_pipe_address());
}

namespace AscendC {
using ::GetTPipePtr;
}  // namespace AscendC
