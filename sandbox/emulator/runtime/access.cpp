#include "sandbox/emulator/runtime/access.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "sandbox/emulator/cost/call_timing.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/global_memory.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/scheduler.hpp"
#include "sandbox/emulator/runtime/work.hpp"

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

uint8_t* address_of(const GlobalRef& tensor) {
  return reinterpret_cast<uint8_t*>(tensor.address);  // NOLINT(performance-no-int-to-ptr)
}

void charge_operand(const Call& call, const Runs& runs) {
  charge(call, work_of::operand + runs.count * (work_of::run + runs.length * work_of::byte));
}

// Charges for the accesses that GetValue and SetValue have counted down, once they have run out.
bool charge_accesses(const Call& call, int32_t& left) {
  Timeline& timeline = current_core().storage->timeline;
  timeline.sample_elements(call);
  if (left > 0) return false;
  left = scalar_accesses_per_charge;
  timeline.restart_element_counts();
  charge(call, scalar_accesses_per_charge * work_of::scalar_access);
  return true;
}

int64_t repeats_in(const Runs& runs) {
  if (runs.period == runs.length) return divide_up(runs.reach(), repeat_bytes);
  return runs.count * divide_up(runs.length, repeat_bytes);
}

void approach_checkpoint(int64_t accesses, uintptr_t address) {
  Core& core = current_core();
  core.accesses_until_checkpoint -= accesses;
  if (core.accesses_until_checkpoint < 0) checkpoint(address);
}

// Every block of the buffer that is in `state`. As a rule few are, and memchr passes over the rest quickly.
void settle(const LocalRef& tensor, BlockState state) {
  BlockState* const end = tensor.states + tensor.buffer_bytes / block_bytes;
  for (BlockState* at = tensor.states; at != end;) {
    at = static_cast<BlockState*>(std::memchr(at, static_cast<int>(state), end - at));
    if (at == nullptr) return;
    while (at != end && *at == state) *at++ = BlockState::settled;
  }
}

size_t digest_of(const Footprint& bytes) {
  size_t digest = 0;
  for (int64_t run = 0; run < bytes.count; ++run) {
    const std::string_view part(reinterpret_cast<const char*>(bytes.start + run * bytes.period), bytes.length);
    digest = digest * 31 + std::hash<std::string_view>()(part);
  }
  return digest;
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
  return is_narrow_float(type) &&
         std::all_of(element, element + size_of(type), [](uint8_t byte) { return byte == poison_byte; });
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
  uint8_t* const data = address_of(tensor);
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
  if (runs.length == 0) return;
  charge_operand(call, runs);
  const Footprint bytes = footprint(tensor.buffer + tensor.offset, runs);
  pipeline().use({call, pipe, use, bytes}, role);
  if (tensor.memory != Memory::ub) {
    if (use == Use::write && (pipe == Pipe::load || pipe == Pipe::fixpipe))
      time_cube_move(call, pipe, tensor.memory, runs.length * runs.count);
    return;
  }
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

uint8_t* use_global(const Call& call, const char* role, const GlobalRef& tensor, Use use, const Runs& runs,
                    Pipe writer) {
  uint8_t* const data = use_global_untimed(call, role, tensor, use, runs, writer);
  time_copy(call, use == Use::read ? Pipe::copy_in : writer, {tensor, runs.length, runs.period, runs.count});
  return data;
}

uint8_t* use_global_untimed(const Call& call, const char* role, const GlobalRef& tensor, Use use, const Runs& runs,
                            Pipe writer) {
  uint8_t* const data = global_bytes(call, role, tensor, runs.reach());
  Core& core = current_core();
  if (use != Use::write && tensor.address - tensor.allocation < tensor.allocation_bytes &&
      looks_unwritten(data, tensor.type)) {
    note_unwritten(call, role, tensor, tensor.address);
  }
  charge_operand(call, runs);
  Access access{call, use == Use::read ? Pipe::copy_in : writer, use, footprint(data, runs), false};
  if (core.log != nullptr) core.log->add(core, access, tensor);
  // Kernels round a copy-in up to whole blocks, and ignore what that adds.
  if (use == Use::read) access.bytes.length = std::max<int64_t>(access.bytes.length - block_bytes + 1, 1);
  pipeline().use(access, role);
  check_across_cores(access, role);
  if (use != Use::read && !core.identity.is_cube) core.storage->cache.unit.stored_allocation = tensor.allocation;
  approach_checkpoint(copy_cost + runs.length * runs.count / copied_bytes_per_access, tensor.address);
  return data;
}

OverwriteCheck::OverwriteCheck(const Call& call, const LocalRef& dst, const Runs& runs)
    : OverwriteCheck(call, Pipe::copy_in, Use::write, footprint(dst.buffer + dst.offset, runs)) {}

OverwriteCheck::OverwriteCheck(const Call& call, const GlobalRef& dst, Use use, const Runs& runs)
    : OverwriteCheck(call, Pipe::copy_out, use, footprint(address_of(dst), runs)) {}

OverwriteCheck::OverwriteCheck(const Call& call, Pipe pipe, Use use, const Footprint& bytes) : call_(call) {
  const Access* const earlier = pipeline().unfinished_write(pipe, bytes);
  if (earlier == nullptr || (use == Use::update && earlier->use == Use::update)) return;
  earlier_ = *earlier;
  digest_ = digest_of(earlier->bytes);
}

OverwriteCheck::~OverwriteCheck() {
  if (!earlier_ || digest_of(earlier_->bytes) == digest_) return;
  note<Concern::hazard>(call_, "lacks synchronisation: it overwrites bytes that ", *earlier_,
                        " may still be writing, and copies need not end in order. Put PipeBarrier<PIPE_",
                        name_of(earlier_->pipe), "> between them");
}

uint8_t* vector_bytes(const Call& call, const char* role, const LocalRef& tensor, int64_t bytes, int64_t alignment) {
  if (tensor.memory != Memory::ub) fault(call, "needs ", role, " in UB, but it is in ", spec_of(tensor.memory).name);
  return local_bytes(call, role, tensor, bytes, alignment);
}

const uint8_t* vector_input(const Call& call, const char* role, const LocalRef& tensor, const Runs& runs,
                            int64_t alignment) {
  const uint8_t* const data = vector_bytes(call, role, tensor, runs.reach(), alignment);
  record_use(call, role, tensor, Pipe::vector, Use::read, runs);
  time_vector_operand(call, tensor, Use::read, repeats_in(runs));
  return data;
}

uint8_t* vector_output(const Call& call, const char* role, const LocalRef& tensor, const Runs& runs,
                       int64_t alignment) {
  uint8_t* const data = vector_bytes(call, role, tensor, runs.reach(), alignment);
  record_use(call, role, tensor, Pipe::vector, Use::write, runs);
  time_vector_operand(call, tensor, Use::write, repeats_in(runs));
  return data;
}

uint8_t* local_element(const char* api, Site site, const LocalRef& tensor, int64_t offset, Use use) {
  const Call call{api, site};
  int32_t& accesses_left = current_core().storage->cache.unit.local_accesses_left;
  charge_accesses(call, accesses_left > 0 ? --accesses_left : accesses_left);
  charge(call, work_of::operand);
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
    log_event(&AccessLog::Events::local_scalar);
    charge(call, tensor.buffer_bytes / block_bytes * work_of::byte);
    pipeline().let_scalar_unit_wait({tensor.buffer, tensor.buffer_bytes});
    settle(tensor, BlockState::in_flight);
  }
  state = BlockState::settled;
  return data;
}

void check_global_element(const char* api, Site site, const GlobalRef& tensor, uintptr_t address) {
  GlobalRef element = tensor;
  element.address = address;
  const Call call{api, site};
  global_bytes(call, "the tensor", element, size_of(tensor.type));
  log_event(&AccessLog::Events::global_scalar);
  ScalarUnit& unit = *tensor.scalar_unit;
  if (unit.stored_allocation == tensor.allocation) {
    // The device compiler adds this flag by itself.
    pipeline().order(Pipe::copy_out, Pipe::scalar);
    unit.stored_allocation = 0;
  }
  if (charge_accesses(call, unit.global_accesses_left)) approach_checkpoint(scalar_accesses_per_charge, address);
}

void note_unwritten_element(Site site, const GlobalRef& tensor, uint64_t index) {
  const uintptr_t address = tensor.address + index * size_of(tensor.type);
  if (address - tensor.allocation < tensor.allocation_bytes) {
    note_unwritten({"GlobalTensor::GetValue", site}, "the tensor", tensor, address);
  }
}

uintptr_t expose_address(const LocalRef& tensor) {
  if (current_core().has(tensor.memory)) {
    settle(tensor, BlockState::unwritten);
    if (AccessLog* const log = current_core().log) log->add_local_pointer();
  }
  return reinterpret_cast<uintptr_t>(tensor.buffer) + tensor.offset;
}

}  // namespace opsmith::emulator
