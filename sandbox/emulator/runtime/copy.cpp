#include "sandbox/emulator/runtime/copy.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "sandbox/emulator/cost/call_timing.hpp"
#include "sandbox/emulator/runtime/access.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/spans.hpp"
#include "sandbox/emulator/runtime/work.hpp"

namespace opsmith::emulator {
namespace {

constexpr int64_t max_chunks = 4095;
constexpr int64_t max_chunk_bytes = 2097151;
constexpr int64_t max_dumped_elements = 256;

Runs runs_of(int64_t length, int64_t gap, int64_t count) {
  return {length, length + gap, count};
}

Runs source_blocks(const Chunks& chunks, int64_t unit = block_bytes) {
  return runs_of(chunks.length * unit, chunks.source_gap * block_bytes, chunks.count);
}

Runs destination_blocks(const Chunks& chunks, int64_t unit = block_bytes) {
  return runs_of(chunks.length * unit, chunks.destination_gap * unit, chunks.count);
}

bool has_work(const Call& call, const LocalRef& local, const Chunks& chunks) {
  if (!current_core().has(local.memory)) return false;
  if (chunks.count > max_chunks) fault(call, "got blockCount ", chunks.count, "; the limit is ", max_chunks);
  return chunks.count > 0 && chunks.length > 0;
}

void check_byte_length(const Call& call, DType type, int64_t length) {
  if (length > max_chunk_bytes || length % size_of(type) != 0) {
    fault(call, "got blockLen ", length, "; it counts bytes, so it must be a multiple of sizeof(", name_of(type),
          "), and at most ", max_chunk_bytes);
  }
}

void move_bytes(uint8_t* dst, const uint8_t* src, int64_t bytes) {
  std::memmove(dst, src, bytes);
}

template <typename Move>
void move_chunks(uint8_t* dst, const Runs& to, const uint8_t* src, const Runs& from, Move move) {
  for (int64_t chunk = 0; chunk < to.count; ++chunk)
    move(dst + chunk * to.period, src + chunk * from.period, to.length);
}

// The bias table and the Fixpipe buffer count in their own units. A bias of half is widened on the way.
void copy_to_table(const Call& call, const LocalRef& dst, const LocalRef& src, const Chunks& chunks) {
  const int64_t unit = spec_of(dst.memory).alignment;
  const int64_t growth = size_of(dst.type) / size_of(src.type);
  const Runs from = source_blocks(chunks, unit);
  const Runs to = runs_of(from.length * growth, chunks.destination_gap * unit, chunks.count);
  const Pipe pipe = dst.memory == Memory::bias ? Pipe::load : Pipe::fixpipe;
  // The last unit may reach past a short source.
  const uint8_t* const in = local_bytes(call, "src", src, std::min(from.reach(), src.buffer_bytes - src.offset));
  record_use(call, "src", src, pipe, Use::read, {from.length - unit + 1, from.period, from.count});
  uint8_t* const out = use_local(call, "dst", dst, pipe, Use::write, to);
  const uint8_t* const end = src.buffer + src.buffer_bytes;
  move_chunks(out, to, in, from, [&](uint8_t* chunk, const uint8_t* data, int64_t /*length*/) {
    const int64_t bytes = std::clamp<int64_t>(end - data, 0, from.length);
    if (growth == 1) return move_bytes(chunk, data, bytes);
    load_floats(reinterpret_cast<float*>(chunk), data, src.type, bytes / size_of(src.type));
  });
}

void dump(const Call& call, const uint8_t* data, DType type, uint32_t label, int64_t count) {
  const int64_t shown = std::min(count, max_dumped_elements);
  std::string values;
  visit_type(type, [&]<typename T>(T) {
    for (int64_t i = 0; i < shown; ++i) values += text(i == 0 ? "" : ", ", +reinterpret_cast<const T*>(data)[i]);
  });
  if (shown < count) values += text(", and ", count - shown, " more");
  std::puts(report(call, describe_running_core(), text("desc=", label, ", ", name_of(type), ": ", values)).c_str());
}

}  // namespace

void store_global(uint8_t* dst, const uint8_t* src, int64_t bytes) {
  const Core& core = current_core();
  if (core.log != nullptr) core.log->add_bytes(dst, src, bytes, core.atomic);
  if (core.atomic == Atomic::none) return move_bytes(dst, src, bytes);
  const std::lock_guard lock(atomic_store_mutex());
  map_span(operation_of(core.atomic), dst, core.atomic_type, dst, src, {}, core.atomic_type,
           bytes / size_of(core.atomic_type));
}

Use use_of_store() {
  return current_core().atomic == Atomic::none ? Use::write : Use::update;
}

std::mutex& atomic_store_mutex() {
  static std::mutex mutex;
  return mutex;
}

void set_pad_value(Scalar value) {
  current_core().pad_value = value;
}

void dump_tensor(const Call& call, const LocalRef& tensor, uint32_t label, int64_t count) {
  if (!current_core().has(tensor.memory)) return;
  dump(call, local_bytes(call, "the tensor", tensor, count * size_of(tensor.type), 1), tensor.type, label, count);
}

void dump_tensor(const Call& call, const GlobalRef& tensor, uint32_t label, int64_t count) {
  dump(call, global_bytes(call, "the tensor", tensor, count * size_of(tensor.type)), tensor.type, label, count);
}

void set_atomic(Atomic operation, DType type) {
  Core& core = current_core();
  core.atomic = operation;
  core.atomic_type = type;
}

Chunks whole_blocks(const Call& call, DType type, int64_t count) {
  const int64_t bytes = count * size_of(type);
  const int64_t blocks = bytes / block_bytes;
  if (bytes % block_bytes != 0) {
    note(call, "of ", Span{type, bytes}, " was rounded down to ", blocks * block_bytes, " bytes; use DataCopyPad");
  }
  return {1, blocks, 0, 0};
}

void copy_blocks(const Call& call, const LocalRef& dst, const GlobalRef& src, const Chunks& chunks) {
  if (!has_work(call, dst, chunks)) return;
  const Runs to = destination_blocks(chunks);
  const Runs from = source_blocks(chunks);
  const OverwriteCheck check(call, dst, to);
  uint8_t* const out = use_local(call, "dst", dst, Pipe::copy_in, Use::write, to);
  move_chunks(out, to, use_global(call, "src", src, Use::read, from), from, move_bytes);
}

void copy_blocks(const Call& call, const GlobalRef& dst, const LocalRef& src, const Chunks& chunks) {
  if (!has_work(call, src, chunks)) return;
  const Runs to = destination_blocks(chunks);
  const Runs from = source_blocks(chunks);
  const uint8_t* const in = use_local(call, "src", src, Pipe::copy_out, Use::read, from);
  const OverwriteCheck check(call, dst, use_of_store(), to);
  move_chunks(use_global(call, "dst", dst, use_of_store(), to), to, in, from, store_global);
}

void copy_blocks(const Call& call, const LocalRef& dst, const LocalRef& src, const Chunks& chunks) {
  if (!has_work(call, src, chunks)) return;
  if (src.memory == Memory::l1 && (dst.memory == Memory::bias || dst.memory == Memory::fixpipe)) {
    return copy_to_table(call, dst, src, chunks);
  }
  if (src.memory == Memory::ub && dst.memory == Memory::l1 && current_core().has(Memory::l1)) {
    const Runs to = destination_blocks(chunks);
    const Runs from = source_blocks(chunks);
    const uint8_t* const in = use_local(call, "src", src, Pipe::copy_out, Use::read, from);
    return move_chunks(local_bytes(call, "dst", dst, to.reach()), to, in, from, move_bytes);
  }
  if (dst.memory != Memory::ub || src.memory != Memory::ub || dst.type != src.type) {
    fault(call, "from ", name_of(src.type), " in ", spec_of(src.memory).name, " to ", name_of(dst.type), " in ",
          spec_of(dst.memory).name, " is not in the emulator");
  }
  const Runs to = destination_blocks(chunks);
  const Runs from = source_blocks(chunks);
  const uint8_t* const in = vector_input(call, "src", src, from);
  move_chunks(vector_output(call, "dst", dst, to), to, in, from, move_bytes);
}

void copy_padded(const Call& call, const LocalRef& dst, const GlobalRef& src, const Chunks& chunks,
                 const Padding& padding) {
  if (!has_work(call, dst, chunks)) return;
  check_byte_length(call, dst.type, chunks.length);
  const int64_t size = size_of(dst.type);
  if (std::max(padding.left, padding.right) * size > block_bytes) {
    fault(call, "got paddings of ", padding.left, " and ", padding.right, " elements; each may cover at most 32 bytes");
  }
  const int64_t data_end = padding.left * size + chunks.length;
  const Runs to = runs_of(round_up(data_end + padding.right * size, block_bytes), chunks.destination_gap * block_bytes,
                          chunks.count);
  const Runs from = runs_of(chunks.length, chunks.source_gap, chunks.count);
  const OverwriteCheck check(call, dst, to);
  uint8_t* const out = use_local(call, "dst", dst, Pipe::copy_in, Use::write, to);
  const uint8_t* const in = use_global(call, "src", src, Use::read, from);

  const bool repeats_first_element = padding.left == 0 && padding.right == 0;
  if (repeats_first_element && padding.has_value && to.length > data_end) {
    note(call,
         "has no left or right padding, so it filled the rest of the last block with the first element, not with "
         "paddingValue; set rightPadding");
  }
  Scalar filler = padding.has_value ? padding.value : current_core().pad_value.value_or(Scalar{~uint64_t{0}});
  move_chunks(out, to, in, from, [&](uint8_t* chunk, const uint8_t* data, int64_t /*length*/) {
    if (repeats_first_element) std::memcpy(&filler.bits, data, size);
    fill_span(chunk, dst.type, filler, padding.left);
    std::memcpy(chunk + padding.left * size, data, chunks.length);
    fill_span(chunk + data_end, dst.type, filler, (to.length - data_end) / size);
  });
}

void copy_unpadded(const Call& call, const GlobalRef& dst, const LocalRef& src, const Chunks& chunks) {
  if (!has_work(call, src, chunks)) return;
  check_byte_length(call, src.type, chunks.length);
  const Runs to = runs_of(chunks.length, chunks.destination_gap, chunks.count);
  const Runs from = runs_of(round_up(chunks.length, block_bytes), chunks.source_gap * block_bytes, chunks.count);
  const uint8_t* const in = use_local(call, "src", src, Pipe::copy_out, Use::read, from);
  const OverwriteCheck check(call, dst, use_of_store(), to);
  move_chunks(use_global(call, "dst", dst, use_of_store(), to), to, in, from, store_global);
}

void fill_global(const Call& call, const GlobalRef& dst, int64_t count, Scalar value) {
  if (!current_core().has(Memory::ub) || count == 0) return;
  const int64_t bytes = count * size_of(dst.type);
  charge(call, work_of::operand + bytes * work_of::byte);
  uint8_t* const out = global_bytes(call, "dst", dst, bytes);
  fill_span(out, dst.type, value, count);
  time_copy(call, Pipe::copy_out, {dst, bytes});
  const Core& core = current_core();
  if (core.log == nullptr) return;
  core.log->add(core, {call, Pipe::copy_out, Use::write, {out, bytes}, false}, dst);
  constexpr int64_t piece_bytes = 4096;
  alignas(block_bytes) uint8_t piece[piece_bytes];
  fill_span(piece, dst.type, value, std::min(bytes, piece_bytes) / size_of(dst.type));
  for (int64_t at = 0; at < bytes; at += piece_bytes)
    core.log->add_bytes(out + at, piece, std::min(bytes - at, piece_bytes), Atomic::none);
}

}  // namespace opsmith::emulator
