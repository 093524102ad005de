#include "sandbox/emulator/runtime/access.hpp"

#include <algorithm>
#include <cstring>

#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/global_memory.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/scheduler.hpp"

namespace opsmith::emulator {
namespace {

// What a copy costs towards the next checkpoint, in scalar accesses.
constexpr int64_t copy_cost = 64;
constexpr int64_t copied_bytes_per_access = 64;

Pipeline& pipeline() {
  return current_core().storage->pipeline;
}

Footprint footprint(const uint8_t* start, const Runs& runs) {
  if (runs.period <= runs.length) return {start, runs.reach()};
  return {start, runs.length, runs.period, runs.count};
}

void note_unwritten(const Call& call, const char* role, const LocalRef& tensor, int64_t offset) {
  note(call, "reads memory that nothing has written: ", role, " from element ", offset / size_of(tensor.type),
       " of its ", tensor.buffer_bytes, "-byte buffer. That is garbage on the chip, and NaN or -1 here");
}

void note_unwritten(const Call& call, const char* role, const GlobalRef& tensor, uintptr_t address) {
  note(call, "reads global memory that nothing has written: ", role, " at element ",
       (address - tensor.allocation) / size_of(tensor.type),
       " of its allocation. Outputs and workspaces start as garbage");
}

// Global memory has no record of writes, but no arithmetic gives a float with every bit set.
bool looks_unwritten(const uint8_t* element, DType type) {
  const bool is_float = type == DType::float32 || type == DType::half || type == DType::bfloat16;
  return is_float && std::all_of(element, element + size_of(type), [](uint8_t byte) { return byte == poison_byte; });
}

}  // namespace

uint8_t* local_bytes(const Call& call, const char* role, const LocalRef& tensor, int64_t bytes, int64_t alignment) {
  if (tensor.buffer == nullptr) {
    fault(call, "uses ", role, ", a LocalTensor with no buffer; get it from AllocTensor, DeQue or TBuf::Get");
  }
  const char* memory = spec_of(tensor.memory).name;
  if (tensor.offset < 0 || bytes < 0 || tensor.offset + bytes > tensor.buffer_bytes) {
    fault(call, "overruns its ", memory, " buffer: ", role, " covers ", Span{tensor.type, bytes}, " from element ",
          tensor.offset / size_of(tensor.type), ", but InitBuffer gave it ", Span{tensor.type, tensor.buffer_bytes});
  }
  if (tensor.offset % alignment != 0) {
    fault(call, "has a misaligned ", memory, " operand: ", role, " starts at element ",
          tensor.offset / size_of(tensor.type), " (byte ", tensor.offset,
          ") of its buffer, but must start at a multiple of ", alignment, " bytes (", alignment / size_of(tensor.type),
          " ", name_of(tensor.type), " elements)");
  }
  return tensor.buffer + tensor.offset;
}

uint8_t* global_bytes(const Call& call, const char* role, const GlobalRef& tensor, int64_t bytes) {
  auto* const data = reinterpret_cast<uint8_t*>(tensor.address);  // NOLINT(performance-no-int-to-ptr)
  if (tensor.allocation == 0) {
    fault(call, "uses ", role, " at address ", static_cast<void*>(data),
          ", which is in no device allocation: SetGlobalBuffer was not called on it, or got a null pointer, a host "
          "pointer or one far outside its tensor");
  }
  const auto start = static_cast<int64_t>(tensor.address - tensor.allocation);
  const auto size = static_cast<int64_t>(tensor.allocation_bytes);
  if (start < 0 || bytes < 0 || start > with_slack(size) - bytes) {
    fault(call, "overruns global memory: ", role, " covers ", Span{tensor.type, bytes}, " from element ",
          start / size_of(tensor.type), ", but its allocation holds ", Span{tensor.type, size});
  }
  if (start + bytes > size) {
    note(call, "reaches ", start + bytes - size, " bytes past the end of a ", size,
         "-byte allocation, into slack that holds garbage");
  }
  return data;
}

void record_use(const Call& call, const char* role, const LocalRef& tensor, Pipe pipe, Use use, const Runs& runs) {
  if (runs.length == 0 || tensor.memory != Memory::ub) return;
  const Footprint bytes = footprint(tensor.buffer + tensor.offset, runs);
  pipeline().use(call, role, pipe, use, bytes);
  for (int64_t run = 0; run < bytes.count; ++run) {
    const int64_t offset = tensor.offset + run * bytes.period;
    BlockState* const first = tensor.states + offset / block_bytes;
    const int64_t blocks = tensor.states + divide_up(offset + bytes.length, block_bytes) - first;
    const void* unwritten = use == Use::write ? nullptr : std::memchr(first, int(BlockState::unwritten), blocks);
    if (unwritten != nullptr) {
      note_unwritten(call, role, tensor, (static_cast<const BlockState*>(unwritten) - tensor.states) * block_bytes);
    }
    std::fill_n(first, blocks, BlockState::in_flight);
  }
}

uint8_t* use_local(const Call& call, const char* role, const LocalRef& tensor, Pipe pipe, Use use, const Runs& runs,
                   int64_t alignment) {
  uint8_t* const data = local_bytes(call, role, tensor, runs.reach(), alignment);
  record_use(call, role, tensor, pipe, use, runs);
  return data;
}

uint8_t* use_global(const Call& call, const char* role, const GlobalRef& tensor, Use use, const Runs& runs) {
  uint8_t* const data = global_bytes(call, role, tensor, runs.reach());
  Core& core = current_core();
  if (use != Use::write && tensor.address - tensor.allocation < tensor.allocation_bytes &&
      looks_unwritten(data, tensor.type)) {
    note_unwritten(call, role, tensor, tensor.address);
  }
  if (!core.identity.is_cube) {
    pipeline().use(call, role, use == Use::read ? Pipe::copy_in : Pipe::copy_out, use, footprint(data, runs));
  }
  int32_t& budget = core.storage->cache.unit.accesses_until_checkpoint;
  budget -= static_cast<int32_t>(
      std::min<int64_t>(copy_cost + runs.length * runs.count / copied_bytes_per_access, checkpoint_interval + 1));
  if (budget < 0) checkpoint(tensor.address);
  return data;
}

uint8_t* vector_bytes(const Call& call, const char* role, const LocalRef& tensor, int64_t bytes, int64_t alignment) {
  if (tensor.memory != Memory::ub) fault(call, "needs ", role, " in UB, but it is in ", spec_of(tensor.memory).name);
  return local_bytes(call, role, tensor, bytes, alignment);
}

const uint8_t* vector_input(const Call& call, const char* role, const LocalRef& tensor, const Runs& runs,
                            int64_t alignment) {
  const uint8_t* const data = vector_bytes(call, role, tensor, runs.reach(), alignment);
  record_use(call, role, tensor, Pipe::vector, Use::read, runs);
  return data;
}

uint8_t* vector_output(const Call& call, const char* role, const LocalRef& tensor, const Runs& runs,
                       int64_t alignment) {
  uint8_t* const data = vector_bytes(call, role, tensor, runs.reach(), alignment);
  record_use(call, role, tensor, Pipe::vector, Use::write, runs);
  return data;
}

uint8_t* local_element(const char* api, Site site, const LocalRef& tensor, int64_t offset, Use use) {
  const Call call{api, site};
  if (tensor.memory == Memory::ub && core_identity().is_cube) {
    // A cube core has no UB: it reads zeros, and its writes are dropped.
    static thread_local uint64_t nowhere;
    nowhere = 0;
    return reinterpret_cast<uint8_t*>(&nowhere);
  }
  LocalRef element = tensor;
  element.offset = offset;
  uint8_t* const data = local_bytes(call, "the tensor", element, size_of(tensor.type), 1);
  BlockState& state = tensor.states[offset / block_bytes];
  if (state == BlockState::unwritten && use == Use::read && tensor.memory == Memory::ub) {
    note_unwritten(call, "the tensor", tensor, offset);
  }
  if (state == BlockState::in_flight) {
    pipeline().let_scalar_unit_wait({tensor.buffer, tensor.buffer_bytes});
    std::replace(tensor.states, tensor.states + tensor.buffer_bytes / block_bytes, BlockState::in_flight,
                 BlockState::settled);
  }
  state = BlockState::settled;
  return data;
}

void check_global_element(const char* api, Site site, const GlobalRef& tensor, uintptr_t address) {
  GlobalRef element = tensor;
  element.address = address;
  global_bytes({api, site}, "the tensor", element, size_of(tensor.type));
  if (tensor.scalar_unit->accesses_until_checkpoint < 0) checkpoint(address);
}

void note_unwritten_element(Site site, const GlobalRef& tensor, uint64_t index) {
  const uintptr_t address = tensor.address + index * size_of(tensor.type);
  if (address - tensor.allocation < tensor.allocation_bytes) {
    note_unwritten({"GlobalTensor::GetValue", site}, "the tensor", tensor, address);
  }
}

uintptr_t expose_address(const LocalRef& tensor) {
  if (current_core().has(tensor.memory)) {
    std::replace(tensor.states, tensor.states + tensor.buffer_bytes / block_bytes, BlockState::unwritten,
                 BlockState::settled);
  }
  return reinterpret_cast<uintptr_t>(tensor.buffer) + tensor.offset;
}

}  // namespace opsmith::emulator
