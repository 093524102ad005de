// TPipe, and the queues and buffers that it carves out of a core's memories.
#pragma once

#include "ascendc/sync.hpp"
#include "ascendc/tensors.hpp"
#include "opsmith/core_calls.hpp"

namespace AscendC {

// A queue's last template argument may point at one. It only saves the chip some scalar work.
struct TQueConfig {
  bool nd2nz = false;
  bool nz2nd = false;
  bool scmBlockGroup = false;
  uint32_t bufferLen = 0;
  uint32_t bufferNumber = 0;
  uint32_t consumerSize = 0;
  TPosition consumer[8] = {};
  bool enableStaticEvtId = false;
  bool enableLoopQueue = false;
};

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
    emulator::enqueue_tensor({"EnQue", site}, queue_, tensor.ref(), queue_.route.from);
    return true;
  }

  template <TPosition from, TPosition to, typename T>
  bool EnQue(const LocalTensor<T>& tensor, emulator::Site site = emulator::Site::here()) {
    emulator::enqueue_tensor({"EnQue", site}, queue_, tensor.ref(), emulator::route_of(from, to).from);
    return true;
  }

  OPSMITH_UNEMULATED bool EnQue(TBufHandle buffer);

  template <typename T>
  LocalTensor<T> DeQue(emulator::Site site = emulator::Site::here()) {
    return LocalTensor<T>(emulator::dequeue_tensor({"DeQue", site}, queue_, {}, queue_.route.to));
  }

  // For a kernel that still holds the tensor, and wants only the wait.
  TBufHandle DeQue(emulator::Site site = emulator::Site::here()) { return DeQue<uint8_t>(site).ref().buffer; }

  template <TPosition from, TPosition to, typename T>
  LocalTensor<T> DeQue(emulator::Site site = emulator::Site::here()) {
    return LocalTensor<T>(emulator::dequeue_tensor({"DeQue", site}, queue_, {}, emulator::route_of(from, to).to));
  }

  template <typename T>
  void DeQue(LocalTensor<T>& tensor, emulator::Site site = emulator::Site::here()) {
    tensor = LocalTensor<T>(emulator::dequeue_tensor({"DeQue", site}, queue_, tensor.ref(), queue_.route.to));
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
  friend class BufferSource;

  emulator::Queue queue_{emulator::memory_at(destination == TPosition::GM ? source : destination), depth,
                         emulator::route_of(source, destination)};
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<position, position, depth, mask> {};

// Buffers in L1, which are filled from `source` for a Matmul object.
template <TPosition source, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<source, TPosition::TSCM, depth, mask>;

template <TPosition position = TPosition::LCM>
class TBuf : public TQueBind<position, position, 0> {
 public:
  template <typename T>
  LocalTensor<T> Get(emulator::Site site = emulator::Site::here()) const {
    return LocalTensor<T>(emulator::slice_buffer({"TBuf::Get", site}, this->queue_, 0, 0));
  }

  template <typename T>
  LocalTensor<T> Get(uint32_t elements, emulator::Site site = emulator::Site::here()) const {
    const int64_t bytes = emulator::bytes_of<T>(elements);
    return {emulator::slice_buffer({"TBuf::Get", site}, this->queue_, 0, bytes), bytes};
  }

  template <typename T>
  LocalTensor<T> GetWithOffset(uint32_t elements, uint32_t byte_offset,
                               emulator::Site site = emulator::Site::here()) const {
    const int64_t bytes = emulator::bytes_of<T>(elements);
    return {emulator::slice_buffer({"TBuf::GetWithOffset", site}, this->queue_, byte_offset, bytes), bytes};
  }
};

template <TPosition position, uint32_t buffers = 4>
class TBufPool;

// What a TPipe and a TBufPool have in common.
class BufferSource {
 public:
  template <TPosition source, TPosition destination, int32_t depth, auto mask>
  bool InitBuffer(TQueBind<source, destination, depth, mask>& queue, uint8_t count, uint32_t bytes,
                  emulator::Site site = emulator::Site::here()) {
    emulator::init_buffers({"InitBuffer", site}, queue.queue_, count, bytes, pool());
    return true;
  }

  template <TPosition position>
  bool InitBuffer(TBuf<position>& buffer, uint32_t bytes, emulator::Site site = emulator::Site::here()) {
    emulator::init_buffers({"InitBuffer", site}, buffer.queue_, 1, bytes, pool());
    return true;
  }

  template <TPosition position>
  bool InitBuffer(TBuf<position>& /*buffer*/, uint8_t /*count*/, uint32_t /*bytes*/) {
    static_assert(sizeof(TBuf<position>) == 0, "A TBuf takes no buffer count: call InitBuffer(tbuf, bytes)");
    return false;
  }

  template <TPosition position, uint32_t buffers>
  bool InitBufPool(TBufPool<position, buffers>& part, uint32_t bytes, emulator::Site site = emulator::Site::here()) {
    part.region_ = emulator::reserve_region({"InitBufPool", site}, emulator::memory_at(position), bytes, pool());
    return true;
  }

  // The new pool lies over `shared`.
  template <TPosition position, uint32_t buffers, TPosition shared_position, uint32_t shared_buffers>
  bool InitBufPool(TBufPool<position, buffers>& part, uint32_t bytes, TBufPool<shared_position, shared_buffers>& shared,
                   emulator::Site site = emulator::Site::here()) {
    emulator::Region whole{shared.region_.start, shared.region_.bytes};
    part.region_ = emulator::reserve_region({"InitBufPool", site}, emulator::memory_at(position), bytes, &whole);
    return true;
  }

 protected:
  explicit BufferSource(bool is_pool) : is_pool_(is_pool) {}

  emulator::Region region_;

 private:
  emulator::Region* pool() { return is_pool_ ? &region_ : nullptr; }

  bool is_pool_;
};

template <TPosition position, uint32_t buffers>
class TBufPool : public BufferSource {
 public:
  TBufPool() : BufferSource(true) {}

  void Reset() {
    region_.used = 0;
    emulator::drain_pipes();
  }
};

class TPipe : public BufferSource {
 public:
  TPipe(emulator::Site site = emulator::Site::here()) : BufferSource(false) {
    emulator::open_pipe({"TPipe", site}, this);
  }
  TPipe(const TPipe&) = delete;
  TPipe& operator=(const TPipe&) = delete;
  ~TPipe() { Destroy(); }

  void Init(emulator::Site site = emulator::Site::here()) {
    Destroy();
    emulator::open_pipe({"TPipe::Init", site}, this);
  }

  TEventID FetchEventID(HardEvent event, emulator::Site site = emulator::Site::here()) {
    return static_cast<TEventID>(emulator::find_event_id({"FetchEventID", site}, route_of(event), false));
  }

  template <HardEvent event>
  TEventID FetchEventID(emulator::Site site = emulator::Site::here()) {
    return FetchEventID(event, site);
  }

  template <HardEvent event>
  TEventID AllocEventID(emulator::Site site = emulator::Site::here()) {
    return static_cast<TEventID>(emulator::find_event_id({"AllocEventID", site}, route_of(event), true));
  }

  template <HardEvent event>
  void ReleaseEventID(TEventID id, emulator::Site site = emulator::Site::here()) {
    emulator::release_event_id({"ReleaseEventID", site}, route_of(event), id);
  }

  void Reset() { emulator::reset_pipe(); }
  void Destroy() { emulator::close_pipe(this); }
  void DestroyWithoutPipeAll() { Destroy(); }
};

template <typename T, TPosition position>
bool PopStackBuffer(LocalTensor<T>& rest) {
  rest = LocalTensor<T>(emulator::unallocated(emulator::memory_at(position)));
  return rest.GetSize() > 0;
}

// Hands out a memory from its start, for kernels that have no TPipe.
template <Hardware hardware = Hardware::UB>
class LocalMemAllocator {
  static_assert(hardware != Hardware::GM, "LocalMemAllocator: global memory is not local");

 public:
  template <typename T>
  LocalTensor<T> Alloc(uint32_t elements, emulator::Site site = emulator::Site::here()) {
    const auto memory = emulator::Memory(static_cast<int>(hardware) - static_cast<int>(Hardware::UB));
    const int64_t bytes = emulator::bytes_of<T>(elements);
    const emulator::LocalRef placed = emulator::place_tensor({"Alloc", site}, memory, next_, bytes);
    next_ += placed.buffer_bytes;
    return {placed, bytes};
  }

  template <typename T, uint32_t elements>
  LocalTensor<T> Alloc(emulator::Site site = emulator::Site::here()) {
    return Alloc<T>(elements, site);
  }

  template <TPosition position, typename T>
  LocalTensor<T> Alloc(uint32_t elements, emulator::Site site = emulator::Site::here()) {
    return Alloc<T>(elements, site);
  }

  template <TPosition position, typename T, uint32_t elements>
  LocalTensor<T> Alloc(emulator::Site site = emulator::Site::here()) {
    return Alloc<T>(elements, site);
  }

  uint32_t GetCurAddr() const { return static_cast<uint32_t>(next_); }

 private:
  int64_t next_ = 0;
};

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() {
  return static_cast<AscendC::TPipe*>(opsmith::emulator::open_pipe_address());
}

namespace AscendC {
using ::GetTPipePtr;
}  // namespace AscendC
