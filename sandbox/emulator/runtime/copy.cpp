#include "sandbox/emulator/runtime/copy.hpp"

#include <algorithm>
#include <cstring>

#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/spans.hpp"

namespace opsmith::emulator {
namespace {

constexpr int64_t max_chunks = 4095;
constexpr int64_t max_chunk_bytes = 2097151;

// Where the chunks lie on one side of a copy, in bytes.
struct Side {
  int64_t length;
  int64_t gap;

  int64_t start_of(int64_t chunk) const { return chunk * (length + gap); }
  int64_t reach(int64_t count) const { return start_of(count - 1) + length; }
};

Side source_blocks(const Chunks& chunks) {
  return {chunks.length * block_bytes, chunks.source_gap * block_bytes};
}

Side destination_blocks(const Chunks& chunks) {
  return {chunks.length * block_bytes, chunks.destination_gap * block_bytes};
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
void move_chunks(uint8_t* dst, Side to, const uint8_t* src, Side from, int64_t count, Move move) {
  for (int64_t chunk = 0; chunk < count; ++chunk) move(dst + to.start_of(chunk), src + from.start_of(chunk), to.length);
}

}  // namespace

void store_global(uint8_t* dst, const uint8_t* src, int64_t bytes) {
  const Core& core = current_core();
  if (core.atomic == Atomic::none) return move_bytes(dst, src, bytes);
  Op op = Op::add;
  if (core.atomic == Atomic::max) op = Op::max;
  if (core.atomic == Atomic::min) op = Op::min;
  map_span(op, dst, core.atomic_type, dst, src, {}, core.atomic_type, bytes / size_of(core.atomic_type));
}

void set_atomic(Atomic operation, DType type) {
  Core& core = current_core();
  core.atomic = operation;
  core.atomic_type = type;
}

Chunks whole_blocks(const Call& call, DType type, int64_t count) {
  const int64_t bytes = count * size_of(type);
  const int64_t blocks = bytes / block_bytes;
  if (bytes % block_bytes != 0 && wants_note(call)) {
    note(call, "of ", describe_span(type, bytes), " was rounded down to ", blocks * block_bytes,
         " bytes; use DataCopyPad");
  }
  return {1, blocks, 0, 0};
}

void copy_blocks(const Call& call, const LocalRef& dst, const GlobalRef& src, const Chunks& chunks) {
  if (!has_work(call, dst, chunks)) return;
  const Side to = destination_blocks(chunks);
  const Side from = source_blocks(chunks);
  uint8_t* const out = local_bytes(call, "dst", dst, to.reach(chunks.count));
  move_chunks(out, to, global_bytes(call, "src", src, from.reach(chunks.count)), from, chunks.count, move_bytes);
}

void copy_blocks(const Call& call, const GlobalRef& dst, const LocalRef& src, const Chunks& chunks) {
  if (!has_work(call, src, chunks)) return;
  const Side to = destination_blocks(chunks);
  const Side from = source_blocks(chunks);
  const uint8_t* const in = local_bytes(call, "src", src, from.reach(chunks.count));
  move_chunks(global_bytes(call, "dst", dst, to.reach(chunks.count)), to, in, from, chunks.count, store_global);
}

void copy_blocks(const Call& call, const LocalRef& dst, const LocalRef& src, const Chunks& chunks) {
  if (!has_work(call, src, chunks)) return;
  if (dst.memory != Memory::ub || src.memory != Memory::ub) {
    fault(call, "from ", spec_of(src.memory).name, " to ", spec_of(dst.memory).name, " is not in the emulator");
  }
  const Side to = destination_blocks(chunks);
  const Side from = source_blocks(chunks);
  uint8_t* const out = local_bytes(call, "dst", dst, to.reach(chunks.count));
  move_chunks(out, to, local_bytes(call, "src", src, from.reach(chunks.count)), from, chunks.count, move_bytes);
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
  const Side to{round_up(data_end + padding.right * size, block_bytes), chunks.destination_gap * block_bytes};
  const Side from{chunks.length, chunks.source_gap};
  uint8_t* const out = local_bytes(call, "dst", dst, to.reach(chunks.count));
  const uint8_t* const in = global_bytes(call, "src", src, from.reach(chunks.count));

  const bool repeats_first_element = padding.left == 0 && padding.right == 0;
  if (repeats_first_element && padding.has_value && to.length > data_end) {
    note(call,
         "has no left or right padding, so it filled the rest of the last block with the first element, not with "
         "paddingValue; set rightPadding");
  }
  Scalar filler = padding.has_value ? padding.value : Scalar{~uint64_t{0}};
  move_chunks(out, to, in, from, chunks.count, [&](uint8_t* chunk, const uint8_t* data, int64_t /*length*/) {
    if (repeats_first_element) std::memcpy(&filler.bits, data, size);
    fill_span(chunk, dst.type, filler, padding.left);
    std::memcpy(chunk + padding.left * size, data, chunks.length);
    fill_span(chunk + data_end, dst.type, filler, (to.length - data_end) / size);
  });
}

void copy_unpadded(const Call& call, const GlobalRef& dst, const LocalRef& src, const Chunks& chunks) {
  if (!has_work(call, src, chunks)) return;
  check_byte_length(call, src.type, chunks.length);
  const Side to{chunks.length, chunks.destination_gap};
  const Side from{round_up(chunks.length, block_bytes), chunks.source_gap * block_bytes};
  const uint8_t* const in = local_bytes(call, "src", src, from.reach(chunks.count));
  move_chunks(global_bytes(call, "dst", dst, to.reach(chunks.count)), to, in, from, chunks.count, store_global);
}

void fill_global(const Call& call, const GlobalRef& dst, int64_t count, Scalar value) {
  if (!current_core().has(Memory::ub) || count == 0) return;
  fill_span(global_bytes(call, "dst", dst, count * size_of(dst.type)), dst.type, value, count);
}

}  // namespace opsmith::emulator
