// Runtime calls that move data between global memory and a core's buffers.
#pragma once

#include "opsmith/operands.hpp"

namespace opsmith::emulator {

// Equal chunks with gaps between them. The units depend on the call.
struct Chunks {
  int64_t count;
  int64_t length;
  int64_t source_gap;
  int64_t destination_gap;
};

struct Padding {
  bool has_value;
  int64_t left;
  int64_t right;
  Scalar value;
};

// The whole blocks in `count` elements, as one chunk.
Chunks whole_blocks(const Call& call, DType type, int64_t count);

// Lengths and gaps are in blocks.
void copy_blocks(const Call& call, const LocalRef& dst, const GlobalRef& src, const Chunks& chunks);
void copy_blocks(const Call& call, const GlobalRef& dst, const LocalRef& src, const Chunks& chunks);
void copy_blocks(const Call& call, const LocalRef& dst, const LocalRef& src, const Chunks& chunks);

// Lengths and the gap in global memory are in bytes; the gap in UB is in blocks.
void copy_padded(const Call& call, const LocalRef& dst, const GlobalRef& src, const Chunks& chunks,
                 const Padding& padding);
void copy_unpadded(const Call& call, const GlobalRef& dst, const LocalRef& src, const Chunks& chunks);

void fill_global(const Call& call, const GlobalRef& dst, int64_t count, Scalar value);

void set_pad_value(Scalar value);

// Prints up to `count` elements.
void dump_tensor(const Call& call, const LocalRef& tensor, uint32_t label, int64_t count);
void dump_tensor(const Call& call, const GlobalRef& tensor, uint32_t label, int64_t count);

enum class Atomic : uint8_t { none, add, max, min };

void set_atomic(Atomic operation, DType type);

}  // namespace opsmith::emulator
