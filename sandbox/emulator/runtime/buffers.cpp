// A core's memories: carving them into buffers, passing those through queues, and checking access to them.
#include <algorithm>

#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/reports.hpp"

namespace opsmith::emulator {
namespace {

using State = Queue::State;

uint8_t* memory_start(Core& core, Memory memory) {
  const auto index = static_cast<size_t>(memory);
  std::vector<uint8_t>& bytes = (*core.storage)[index];
  if (!core.poisoned[index]) {
    // The spare bytes give empty buffers distinct addresses.
    bytes.assign(spec_of(memory).capacity + max_buffers, poison_byte);
    core.poisoned[index] = true;
  }
  return bytes.data();
}

int64_t spacing(const Queue& queue) {
  return std::max<int64_t>(round_up(queue.buffer_bytes, spec_of(queue.memory).alignment), 1);
}

LocalRef buffer_at(const Queue& queue, int index) {
  return {queue.first_buffer + index * spacing(queue), queue.buffer_bytes, 0, queue.memory};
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
  if (core.pipe == pipe) core.pipe = nullptr;
}

void reset_pipe() {
  Core& core = current_core();
  core.used_bytes = {};
  core.buffer_count = 0;
  core.reserved_event_ids = {};
}

void* open_pipe_address() {
  return current_core().pipe;
}

void init_buffers(const Call& call, Queue& queue, int64_t count, int64_t bytes) {
  imply_task_type(queue.memory == Memory::ub ? TaskType{0, 1} : TaskType{1, 0});
  Core& core = current_core();
  const MemorySpec& spec = spec_of(queue.memory);
  int64_t& used = core.used_bytes[static_cast<size_t>(queue.memory)];
  const int64_t needed = count * round_up(bytes, spec.alignment);
  if (count == 0) fault(call, "asks for 0 buffers");
  if (used + needed > spec.capacity) {
    fault(call, "overflows ", spec.name, ": ", count, " x ", bytes, " bytes on top of the ", used, " in use makes ",
          used + needed, ", but ", spec.name, " holds ", spec.capacity, " bytes. Use smaller tiles or fewer buffers");
  }
  core.buffer_count += count;
  if (core.buffer_count > max_buffers) {
    fault(call, "brings the kernel to ", core.buffer_count, " buffers; a TPipe has at most ", max_buffers);
  }
  queue = {queue.memory, queue.depth, memory_start(core, queue.memory) + used, round_up(bytes, block_bytes),
           static_cast<int>(count)};
  used += needed;
}

LocalRef allocate_tensor(const Call& call, Queue& queue) {
  require_initialised(call, queue);
  for (int step = 0; step < queue.buffer_count; ++step) {
    const int index = (queue.next_to_allocate + step) % queue.buffer_count;
    if (queue.states[index] != State::free) continue;
    queue.states[index] = State::held;
    queue.next_to_allocate = index + 1;
    return buffer_at(queue, index);
  }
  fault(call, "found no free buffer: the queue has ", queue.buffer_count, ", of which ", queue.queued_count,
        " await DeQue and ", queue.buffer_count - queue.queued_count,
        " await FreeTensor. Free each tensor after use, or give InitBuffer more buffers");
}

void enqueue_tensor(const Call& call, Queue& queue, const LocalRef& tensor) {
  const int index = held_index(call, queue, tensor);
  if (queue.depth > 0 && queue.queued_count == queue.depth) {
    fault(call, "found the queue full: its depth is ", queue.depth,
          ". DeQue first, or raise the depth in TQue<position, depth>");
  }
  queue.states[index] = State::queued;
  queue.queued[queue.queued_count++] = static_cast<uint8_t>(index);
}

LocalRef dequeue_tensor(const Call& call, Queue& queue, const LocalRef& wanted) {
  require_initialised(call, queue);
  if (queue.queued_count == 0)
    fault(call, "found the queue empty: each DeQue needs an EnQue on the same queue before it");
  uint8_t* const end = queue.queued + queue.queued_count;
  uint8_t* taken = std::find(queue.queued, end, index_of(queue, wanted));
  if (taken == end) taken = queue.queued;
  const int index = *taken;
  std::copy(taken + 1, end, taken);
  --queue.queued_count;
  queue.states[index] = State::held;
  return buffer_at(queue, index);
}

void free_tensor(const Call& call, Queue& queue, const LocalRef& tensor) {
  queue.states[held_index(call, queue, tensor)] = State::free;
}

LocalRef slice_buffer(const Call& call, const Queue& queue, int64_t offset, int64_t bytes) {
  require_initialised(call, queue);
  if (offset % block_bytes != 0) fault(call, "got byte offset ", offset, ", which is not a multiple of 32");
  if (offset + bytes > queue.buffer_bytes) {
    fault(call, "asks for ", bytes, " bytes at offset ", offset, ", but the TBuf holds ", queue.buffer_bytes, " bytes");
  }
  return {queue.first_buffer, queue.buffer_bytes, offset, queue.memory};
}

uint8_t* local_bytes(const Call& call, const char* role, const LocalRef& tensor, int64_t bytes, int64_t alignment) {
  if (tensor.buffer == nullptr) {
    fault(call, "uses ", role, ", a LocalTensor with no buffer; get it from AllocTensor, DeQue or TBuf::Get");
  }
  const char* memory = spec_of(tensor.memory).name;
  if (tensor.offset < 0 || bytes < 0 || tensor.offset + bytes > tensor.buffer_bytes) {
    fault(call, "overruns its ", memory, " buffer: ", role, " covers ", describe_span(tensor.type, bytes),
          " from element ", tensor.offset / size_of(tensor.type), ", but InitBuffer gave it ",
          describe_span(tensor.type, tensor.buffer_bytes));
  }
  if (tensor.offset % alignment != 0) {
    fault(call, "has a misaligned ", memory, " operand: ", role, " starts at element ",
          tensor.offset / size_of(tensor.type), " (byte ", tensor.offset,
          ") of its buffer, but must start at a multiple of ", alignment, " bytes (", alignment / size_of(tensor.type),
          " ", name_of(tensor.type), " elements)");
  }
  return tensor.buffer + tensor.offset;
}

}  // namespace opsmith::emulator
