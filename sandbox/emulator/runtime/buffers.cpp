// A core's memories: carving them into buffers, and passing those through queues.
#include <algorithm>
#include <cstring>
#include <mutex>
#include <set>
#include <tuple>

#include "sandbox/emulator/cost/figures.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/work.hpp"

namespace opsmith::emulator {
namespace {

using State = Queue::State;

LocalRef buffer_in(Memory memory, int64_t address, int64_t bytes) {
  Core& core = current_core();
  const auto index = static_cast<size_t>(memory);
  auto& lines = core.storage->bytes[index];
  auto& states = core.storage->states[index];
  if (!core.poisoned[index]) {
    // The spare bytes give empty buffers distinct addresses.
    const size_t size = spec_of(memory).capacity + max_buffers;
    lines.resize(size / sizeof(CoreStorage::Line));
    std::memset(lines.data(), poison_byte, size);
    states.assign(size / block_bytes, BlockState::unwritten);
    core.poisoned[index] = true;
  }
  return {reinterpret_cast<uint8_t*>(lines.data()) + address,
          states.data() + address / block_bytes,
          bytes,
          0,
          memory,
          DType::uint8,
          &core.storage->cache.unit};
}

LocalRef buffer_at(const Queue& queue, int index) {
  LocalRef buffer = queue.first_buffer;
  const int64_t spacing = std::max<int64_t>(buffer.buffer_bytes, 1);
  buffer.buffer += index * spacing;
  buffer.states += index * spacing / block_bytes;
  return buffer;
}

void imply_core_with(Memory memory) {
  imply_task_type(memory == Memory::ub ? TaskType{0, 1} : TaskType{1, 0});
}

// Gives the address of the first.
int64_t reserve(const Call& call, Memory memory, int64_t count, int64_t bytes, Region* pool) {
  imply_core_with(memory);
  const MemorySpec& spec = spec_of(memory);
  int64_t& used = pool != nullptr ? pool->used : current_core().used_bytes[static_cast<size_t>(memory)];
  const int64_t capacity = pool != nullptr ? pool->bytes : spec.capacity;
  const char* name = pool != nullptr ? "its TBufPool" : spec.name;
  const int64_t needed = count * round_up(bytes, spec.alignment);
  if (used + needed > capacity) {
    fault(call, "overflows ", name, ": ", count, " x ", bytes, " bytes on top of the ", used, " in use makes ",
          used + needed, ", but ", name, " holds ", capacity, " bytes. Use smaller tiles or fewer buffers");
  }
  const int64_t address = (pool != nullptr ? pool->start : 0) + used;
  if (address + needed > spec.capacity) fault(call, "needs a TBufPool in ", spec.name);
  used += needed;
  return address;
}

Pipeline& own_pipeline() {
  return current_core().storage->pipeline;
}

// -1 if the tensor is not from this queue.
int index_of(const Queue& queue, const LocalRef& tensor) {
  for (int index = 0; index < queue.buffer_count; ++index) {
    if (buffer_at(queue, index).buffer == tensor.buffer) return index;
  }
  return -1;
}

void require_initialised(const Call& call, const Queue& queue) {
  if (queue.buffer_count > 0) return;
  fault(call, "was called on a queue or TBuf that InitBuffer has not set up",
        core_identity().is_cube ? "; cube cores run this code too unless it is under `if ASCEND_IS_AIV`" : "");
}

int held_index(const Call& call, const Queue& queue, const LocalRef& tensor) {
  charge(call, 2 * work_of::flag);  // with the AllocTensor or DeQue that gave it
  current_core().storage->timeline.issue(2 * figures::queue_step);
  require_initialised(call, queue);
  const int index = index_of(queue, tensor);
  if (index < 0) fault(call, "got a tensor that did not come from this queue's AllocTensor or DeQue");
  if (queue.states[index] == State::free) fault(call, "got a tensor that FreeTensor has already returned");
  if (queue.states[index] == State::queued) fault(call, "got a tensor that is still in the queue; DeQue it first");
  return index;
}

}  // namespace

void open_pipe(const Call& call, void* pipe) {
  Core& core = current_core();
  if (core.pipe != nullptr)
    fault(call, "is the second one alive in this kernel; share one TPipe, or Destroy the first");
  core.pipe = pipe;
  reset_pipe();
}

void close_pipe(const void* pipe) {
  Core& core = current_core();
  if (core.pipe != pipe) return;
  core.pipe = nullptr;
  drain_pipes();
}

void reset_pipe() {
  Core& core = current_core();
  core.used_bytes = {};
  core.buffer_count = 0;
  core.reserved_event_ids = {};
  drain_pipes();
}

void* open_pipe_address() {
  return current_core().pipe;
}

void init_buffers(const Call& call, Queue& queue, int64_t count, int64_t bytes, Region* pool) {
  if (count == 0) fault(call, "asks for 0 buffers");
  const int64_t address = reserve(call, queue.memory, count, bytes, pool);
  const int64_t total = pool != nullptr ? count : current_core().buffer_count += count;
  if (total > max_buffers) fault(call, "brings the kernel to ", total, " buffers; a TPipe has at most ", max_buffers);
  queue = Queue{queue.memory, queue.depth, queue.route,
                buffer_in(queue.memory, address, round_up(bytes, spec_of(queue.memory).alignment)),
                static_cast<int>(count)};
}

Region reserve_region(const Call& call, Memory memory, int64_t bytes, Region* pool) {
  return {reserve(call, memory, 1, bytes, pool), round_up(bytes, spec_of(memory).alignment)};
}

LocalRef place_tensor(const Call& call, Memory memory, int64_t address, int64_t bytes) {
  imply_core_with(memory);
  const MemorySpec& spec = spec_of(memory);
  if (address % block_bytes != 0) fault(call, "got address ", address, ", which is not a multiple of 32");
  if (bytes < 0 || address + bytes > spec.capacity) {
    fault(call, "overflows ", spec.name, ": ", bytes, " bytes at address ", address, " end at ", address + bytes,
          ", but ", spec.name, " holds ", spec.capacity, " bytes");
  }
  return buffer_in(memory, address, std::min(round_up(bytes, spec.alignment), spec.capacity - address));
}

LocalRef locate_local(const Call& call, Memory memory, uint64_t address, DType type) {
  imply_core_with(memory);
  const MemorySpec& spec = spec_of(memory);
  LocalRef whole = buffer_in(memory, 0, spec.capacity);
  // Addresses fit 32 bits on the chip, so kernels may keep only those.
  const auto from_start = static_cast<uint32_t>(address - reinterpret_cast<uintptr_t>(whole.buffer));
  const uint64_t offset = address <= static_cast<uint64_t>(spec.capacity) ? address : from_start;
  if (offset > static_cast<uint64_t>(spec.capacity)) fault(call, "got an address that is not in ", spec.name);
  whole.offset = static_cast<int64_t>(offset);
  whole.type = type;
  return whole;
}

void share_cube_core() {
  current_core().shares_cube_core = true;
}

LocalRef unallocated(Memory memory) {
  const int64_t used = current_core().used_bytes[static_cast<size_t>(memory)];
  return buffer_in(memory, used, spec_of(memory).capacity - used);
}

LocalRef allocate_tensor(const Call& call, Queue& queue) {
  require_initialised(call, queue);
  for (int step = 0; step < queue.buffer_count; ++step) {
    const int index = (queue.next_to_allocate + step) % queue.buffer_count;
    if (queue.states[index] != State::free) continue;
    queue.states[index] = State::held;
    queue.next_to_allocate = index + 1;
    own_pipeline().wait(queue.route.from, queue.handovers[index]);
    return buffer_at(queue, index);
  }
  fault(call, "found no free buffer: the queue has ", queue.buffer_count, ", of which ", queue.queued_count,
        " await DeQue and ", queue.buffer_count - queue.queued_count,
        " await FreeTensor. Free each tensor after use, or give InitBuffer more buffers");
}

void enqueue_tensor(const Call& call, Queue& queue, const LocalRef& tensor, Pipe producer) {
  const int index = held_index(call, queue, tensor);
  if (queue.depth > 0 && queue.queued_count == queue.depth) {
    fault(call, "found the queue full: its depth is ", queue.depth,
          ". DeQue first, or raise the depth in TQue<position, depth>");
  }
  queue.states[index] = State::queued;
  queue.handovers[index] = own_pipeline().signal(producer);
  queue.queued[queue.queued_count++] = static_cast<uint8_t>(index);
}

LocalRef dequeue_tensor(const Call& call, Queue& queue, const LocalRef& wanted, Pipe consumer) {
  require_initialised(call, queue);
  if (queue.queued_count == 0)
    fault(call, "found the queue empty: each DeQue needs an EnQue on the same queue before it");
  uint8_t* const end = queue.queued + queue.queued_count;
  uint8_t* taken = std::find(queue.queued, end, index_of(queue, wanted));
  if (taken == end) taken = queue.queued;
  const int index = *taken;
  std::copy(taken + 1, end, taken);
  --queue.queued_count;
  own_pipeline().wait(consumer, queue.handovers[index]);
  queue.states[index] = State::held;
  return buffer_at(queue, index);
}

void free_tensor(const Call& call, Queue& queue, const LocalRef& tensor) {
  const int index = held_index(call, queue, tensor);
  queue.states[index] = State::free;
  queue.handovers[index] = own_pipeline().signal(queue.route.to);
}

LocalRef slice_buffer(const Call& call, const Queue& queue, int64_t offset, int64_t bytes) {
  require_initialised(call, queue);
  if (offset % block_bytes != 0) fault(call, "got byte offset ", offset, ", which is not a multiple of 32");
  LocalRef slice = queue.first_buffer;
  if (offset + bytes > slice.buffer_bytes) {
    fault(call, "asks for ", bytes, " bytes at offset ", offset, ", but the TBuf holds ", slice.buffer_bytes, " bytes");
  }
  slice.offset = offset;
  return slice;
}

const ShapeInfo* keep_shape(const ShapeInfo& shape) {
  static constexpr auto key = [](const ShapeInfo& info) {
    return std::tuple(info.shapeDim, info.originalShapeDim, info.dataFormat, std::to_array(info.shape),
                      std::to_array(info.originalShape));
  };
  static constexpr auto precedes = [](const ShapeInfo& a, const ShapeInfo& b) { return key(a) < key(b); };
  static std::mutex mutex;
  static std::set<ShapeInfo, std::decay_t<decltype(precedes)>> kept;
  const std::lock_guard lock(mutex);
  return &*kept.insert(shape).first;
}

}  // namespace opsmith::emulator
