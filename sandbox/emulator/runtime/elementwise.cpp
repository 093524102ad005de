// Elementwise calls: check the operands once, then run the span loops.
#include <cstring>

#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/lanes.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/spans.hpp"
#include "sandbox/emulator/runtime/work.hpp"

namespace opsmith::emulator {
namespace {

// Beyond that of the operands' bytes.
int64_t work_per_element(Op op) {
  const bool uses_libm =
      op == Op::sin || op == Op::cos || (op >= Op::tan && op <= Op::lgamma) || (op >= Op::power && op <= Op::fmod);
  if (uses_libm) return work_of::slow_element;
  const bool is_a_series = (op >= Op::exp && op <= Op::silu) || (op >= Op::swish && op <= Op::swiglu);
  return is_a_series ? work_of::series : 0;
}

void map(const Call& call, Op op, const Strided& dst, const Strided& src0, const Strided* src1, Scalar scalar,
         const Extent& extent) {
  Lanes lanes(call, extent, dst.tensor.type);
  if (lanes.empty()) return;
  const Operand a = lanes.bind(src1 != nullptr ? "src0" : "src", src0);
  const Operand b = src1 != nullptr ? lanes.bind("src1", *src1) : Operand{};
  const Operand out = lanes.bind("dst", dst, op >= Op::add_product ? Use::update : Use::write);
  charge(call, lanes.span() * work_per_element(op));
  lanes.for_each_run([&](Position at, int64_t count) {
    map_span(op, out.at(at), dst.tensor.type, a.at(at), b.at(at), scalar, src0.tensor.type, count);
  });
}

// The chip's bitwise instructions count 16-bit units whatever the tensor's type.
void map_bitwise(const Call& call, Op op, Strided dst, Strided src0, Strided src1, const Extent& extent) {
  if (size_of(dst.tensor.type) == 1) {
    note(call, "counts pairs of bytes, so it covered twice its count; ReinterpretCast to uint16_t and halve the count");
  } else if (size_of(dst.tensor.type) != 2) {
    note(call,
         "counts 16-bit units, so it covered only half of its 32-bit elements; ReinterpretCast to uint16_t and double "
         "the count");
  }
  dst.tensor.type = src0.tensor.type = src1.tensor.type = DType::uint16;
  map(call, op, dst, src0, op == Op::bit_not ? nullptr : &src1, {}, extent);
}

}  // namespace

void map_unary(const Call& call, Op op, const Strided& dst, const Strided& src, const Extent& extent) {
  if (op == Op::bit_not) return map_bitwise(call, op, dst, src, src, extent);
  if ((op == Op::reciprocal || op == Op::rsqrt) && dst.tensor.type == DType::float32) {
    note(call, "is only an estimate on the chip, as here: it is off by up to 0.3%. Use ",
         op == Op::rsqrt ? "Sqrt and Div" : "Div", " where that matters");
  }
  map(call, op, dst, src, nullptr, {}, extent);
}

void map_binary(const Call& call, Op op, const Strided& dst, const Strided& src0, const Strided& src1,
                const Extent& extent, Scalar scalar) {
  if (op == Op::bit_and || op == Op::bit_or) return map_bitwise(call, op, dst, src0, src1, extent);
  map(call, op, dst, src0, &src1, scalar, extent);
}

void map_scalar(const Call& call, Op op, const Strided& dst, const Strided& src, Scalar scalar, const Extent& extent) {
  map(call, op, dst, src, nullptr, scalar, extent);
}

void note_if_overlapping(const Call& call, const LocalRef& dst, const LocalRef& src, int64_t count) {
  if (dst.buffer == src.buffer && dst.offset < src.offset + count * size_of(src.type) &&
      src.offset < dst.offset + count * size_of(dst.type)) {
    note<Concern::hazard>(call,
                          "has dst overlapping src, which the chip does not allow for this call; use another buffer");
  }
}

void use_scratch(const Call& call, const LocalRef* scratch, int64_t bytes) {
  if (!current_core().has(Memory::ub)) return;
  const LocalRef space = scratch != nullptr ? *scratch : unallocated(Memory::ub);
  if (scratch == nullptr && space.buffer_bytes == 0) {
    fault(call, "overflows UB: it takes its scratch space from what InitBuffer has left, and all ",
          spec_of(Memory::ub).capacity, " bytes are in use. Use smaller tiles, or pass it a sharedTmpBuffer");
  }
  if (scratch == nullptr) return;
  std::memset(vector_bytes(call, "the scratch tensor", space, bytes), poison_byte, bytes);
  record_use(call, "the scratch tensor", space, Pipe::vector, Use::write, bytes);
}

void map_high_level(const Call& call, Op op, const LocalRef& dst, const LocalRef& src, const LocalRef* second,
                    Scalar scalar, const LocalRef* scratch, uint32_t count, bool may_overlap) {
  if (count == 0) return;
  if (!may_overlap) note_if_overlapping(call, dst, src, count);
  use_scratch(call, scratch);
  const Strided other{second != nullptr ? *second : LocalRef()};
  map(call, op, {dst}, {src}, second != nullptr ? &other : nullptr, scalar,
      Extent::of_count(static_cast<int32_t>(count)));
}

}  // namespace opsmith::emulator
