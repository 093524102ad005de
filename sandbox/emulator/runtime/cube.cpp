// The cube unit's basic calls, on the fractal layouts that the chip uses.
#include <algorithm>
#include <cstring>
#include <vector>

#include "opsmith/cube_calls.hpp"
#include "sandbox/emulator/cost/call_timing.hpp"
#include "sandbox/emulator/cost/estimate.hpp"
#include "sandbox/emulator/runtime/access.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/fractals.hpp"
#include "sandbox/emulator/runtime/gemm.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/spans.hpp"
#include "sandbox/emulator/runtime/work.hpp"

namespace opsmith::emulator {
namespace {

// Where an element of a matrix in L0A (Zz) or L0B (Zn) lies. `outer` is the row of A or the column of B.
struct OperandLayout {
  bool is_b;
  int64_t outers;
  int64_t depth;
  int64_t per_block;
  int64_t depth_alignment = 1;

  int64_t fractals_deep() const { return divide_up(round_up(depth, depth_alignment), per_block); }
  int64_t bytes() const { return divide_up(outers, fractal_rows) * fractals_deep() * fractal_bytes; }
  int64_t index_of(int64_t outer, int64_t k) const {
    const int64_t fractal = is_b ? k / per_block * divide_up(outers, fractal_rows) + outer / fractal_rows
                                 : outer / fractal_rows * fractals_deep() + k / per_block;
    return (fractal * fractal_rows + outer % fractal_rows) * per_block + k % per_block;
  }
};

uint8_t* load_target(const Call& call, const LocalRef& dst, const Runs& runs, Pipe pipe = Pipe::load) {
  return use_cube(call, "dst", dst, dst.memory == Memory::l0b ? Memory::l0b : Memory::l0a, pipe, Use::write, runs);
}

const uint8_t* load_source(const Call& call, const LocalRef& src, int64_t offset, const Runs& runs) {
  cube_bytes(call, "src", src, Memory::l1, offset + runs.reach());
  return use_cube(call, "src", src + offset, Memory::l1, Pipe::load, Use::read, runs);
}

// `to(runs)` and `from(offset, runs)` use those bytes of an operand, and give their address.
void move_fractals(const Call& call, const AscendC::LoadData2DParams& params, auto to, auto from) {
  if (params.addrMode != 0) fault(call, "with an addrMode is not in the emulator");
  const Runs source{fractal_bytes, params.srcStride * fractal_bytes, params.repeatTimes};
  const Runs target{fractal_bytes, (1 + params.dstGap) * fractal_bytes, params.repeatTimes};
  const uint8_t* const in = from(params.startIndex * fractal_bytes, source);
  uint8_t* const out = to(target);
  for (int64_t repeat = 0; repeat < params.repeatTimes; ++repeat)
    std::memcpy(out + repeat * target.period, in + repeat * source.period, fractal_bytes);
}

// The chip orders larger products into the same place by itself.
void check_small_accumulation(const Call& call, const Footprint& sums, int64_t fractals) {
  constexpr int64_t fewest_ordered_fractals = 10;
  if (fractals >= fewest_ordered_fractals) return;
  if (const Access* earlier = current_core().storage->pipeline.unfinished_write(Pipe::cube, sums)) {
    note<Concern::hazard>(call, "lacks synchronisation: it adds to C while ", *earlier,
                          " may still be writing there, as C has under ", fewest_ordered_fractals,
                          " fractals. Put PipeBarrier<PIPE_M> between them");
  }
}

// A square is one fractal of a 16-bit type, two stacked fractals of an 8-bit type, or two abreast of a 32-bit type.
void transpose_square(uint8_t* dst, int64_t dst_fractal_step, const uint8_t* src, int64_t size) {
  const int64_t per_block = block_bytes / size;
  const auto offset_of = [&](int64_t row, int64_t column, int64_t fractal_step) {
    return (row / fractal_rows + column / per_block) * fractal_step + row % fractal_rows * block_bytes +
           column % per_block * size;
  };
  const int64_t side = std::max(fractal_rows, per_block);
  for (int64_t row = 0; row < side; ++row) {
    for (int64_t column = 0; column < side; ++column) {
      std::memcpy(dst + offset_of(column, row, dst_fractal_step), src + offset_of(row, column, fractal_bytes), size);
    }
  }
}

// Dense and row-major: outers x depth for A, depth x outers for B.
template <typename T>
std::vector<T> unpack(const uint8_t* data, DType type, const OperandLayout& layout, bool is_plain_row) {
  std::vector<T> dense(layout.outers * layout.depth);
  T block[elements_per_block(DType::int4)];
  for (int64_t outer = 0; outer < layout.outers; ++outer) {
    for (int64_t k = 0; k < layout.depth; k += layout.per_block) {
      const int64_t count = std::min(layout.per_block, layout.depth - k);
      load_factors(block, data, type, is_plain_row ? k : layout.index_of(outer, k), count);
      for (int64_t i = 0; i < count; ++i)
        dense[layout.is_b ? (k + i) * layout.outers + outer : outer * layout.depth + k + i] = block[i];
    }
  }
  return dense;
}

template <typename T>
void multiply(const Call& call, const LocalRef& c, const LocalRef& a, const LocalRef& b, const LocalRef* bias,
              const AscendC::MmadParams& params) {
  const int64_t rows = params.m;
  const int64_t columns = params.n;
  const int64_t strip_rows = round_up(rows, fractal_rows);
  const OperandLayout a_layout{false, rows, params.k, elements_per_block(a.type),
                               params.kDirectionAlign ? fractal_rows : 1};
  const OperandLayout b_layout{true, columns, params.k, a_layout.per_block};
  const auto input = [&](const char* role, const LocalRef& tensor, Memory memory, int64_t bytes) {
    return use_cube(call, role, tensor, memory, Pipe::cube, Use::read, bytes);
  };
  // With unit flags, Mmad and Fixpipe wait for each other block by block.
  if (params.unitFlag != 0) current_core().storage->pipeline.order(Pipe::fixpipe, Pipe::cube);
  const uint8_t* const left = input("A", a, Memory::l0a, rows == 1 ? bytes_for(a.type, params.k) : a_layout.bytes());
  const uint8_t* const right = input("B", b, Memory::l0b, b_layout.bytes());
  const T* const start =
      bias == nullptr ? nullptr
                      : reinterpret_cast<const T*>(input("the bias", *bias, Memory::bias, columns * size_of(c.type)));

  const bool accumulates = bias == nullptr && (!params.cmatrixInitVal || params.isBias);
  const int64_t fractals = divide_up(rows, fractal_rows) * divide_up(columns, fractal_rows);
  const int64_t c_bytes = fractals * fractal_rows * fractal_rows * size_of(c.type);
  uint8_t* const c_data = cube_bytes(call, "C", c, Memory::l0c, c_bytes);
  if (accumulates) check_small_accumulation(call, {c_data, c_bytes}, fractals);
  record_use(call, "C", c, Pipe::cube, accumulates ? Use::update : Use::write, c_bytes);
  T* const out = reinterpret_cast<T*>(c_data);

  time_mmad(call, a.type, rows, columns, params.k);
  if (is_sampling_blocks()) return;
  charge_product(call, rows, columns, params.k);
  std::vector<T> sums(rows * columns);
  add_product(sums.data(), unpack<T>(left, a.type, a_layout, rows == 1).data(),
              unpack<T>(right, b.type, b_layout, false).data(), rows, columns, params.k);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      T& element = out[result_index(row, column, strip_rows)];
      if (start != nullptr) {
        element = start[column];
      } else if (!accumulates) {
        element = 0;
      }
      element += sums[row * columns + column];
    }
  }
}

}  // namespace

void load_fractals(const Call& call, const LocalRef& dst, const GlobalRef& src,
                   const AscendC::LoadData2DParams& params) {
  if (!core_identity().is_cube || params.repeatTimes == 0) return;
  if (params.ifTranspose) fault(call, "cannot transpose from global memory; load to L1 first");
  const auto from = [&](int64_t offset, const Runs& runs) {
    return use_global(call, "src", src + offset, Use::read, runs);
  };
  const auto to = [&](const Runs& runs) {
    return dst.memory == Memory::l1 ? use_local(call, "dst", dst, Pipe::copy_in, Use::write, runs)
                                    : load_target(call, dst, runs, Pipe::copy_in);
  };
  move_fractals(call, params, to, from);
}

void load_fractals(const Call& call, const LocalRef& dst, const LocalRef& src,
                   const AscendC::LoadData2DParams& params) {
  if (!core_identity().is_cube || params.repeatTimes == 0) return;
  if (params.ifTranspose) {
    if (size_of(src.type) != 2) fault(call, "transposes 16-bit types only; use LoadDataWithTranspose");
    return load_transposed(
        call, dst, src, {params.startIndex, params.repeatTimes, params.srcStride, params.dstGap, 0, params.addrMode});
  }
  move_fractals(
      call, params, [&](const Runs& runs) { return load_target(call, dst, runs); },
      [&](int64_t offset, const Runs& runs) { return load_source(call, src, offset, runs); });
}

void load_transposed(const Call& call, const LocalRef& dst, const LocalRef& src,
                     const AscendC::LoadData2dTransposeParams& params) {
  if (!core_identity().is_cube || params.repeatTimes == 0) return;
  if (params.addrMode != 0) fault(call, "with an addrMode is not in the emulator");
  const int64_t size = size_of(src.type);
  const int64_t fractals = size == 2 ? 1 : 2;
  const int64_t fractal_step = (1 + params.dstFracGap) * fractal_bytes;
  const int64_t square_bytes = fractals * fractal_bytes;
  const Runs source{square_bytes, params.srcStride * square_bytes, params.repeatTimes};
  const Runs target{fractal_bytes, (1 + params.dstGap) * fractal_bytes, params.repeatTimes};
  const uint8_t* const in = load_source(call, src, params.startIndex * square_bytes, source);
  uint8_t* const out = load_target(call, dst, target);
  if (fractals == 2) load_target(call, dst + fractal_step, target);
  charge(call, params.repeatTimes * square_bytes / size * work_of::element);
  for (int64_t repeat = 0; repeat < params.repeatTimes; ++repeat)
    transpose_square(out + repeat * target.period, fractal_step, in + repeat * source.period, size);
}

// The image is [channel block][height][width][32 bytes]. A row of the loaded matrix is one place of the filter, and its
// columns run over channel blocks, then the filter's taps, then channels. Loading to L0B always transposes.
void load_image(const Call& call, const LocalRef& dst, const LocalRef& src, const AscendC::ImageWindow& window,
                Scalar pad) {
  if (!core_identity().is_cube || window.mExtension == 0 || window.kExtension == 0) return;
  if (window.filterSizeW || window.filterSizeH || src.type == DType::int4) {
    fault(call, "of an image of int4b_t, or with a filter of over 255, is not in the emulator");
  }
  const int64_t size = size_of(src.type);
  const int64_t per_block = block_bytes / size;
  const int64_t taps = int64_t{window.filterH} * window.filterW;
  const int64_t slack =
      window.l1W + window.padList[0] + window.padList[1] - window.dilationFilterW * (window.filterW - 1) - 1;
  if (taps == 0 || window.strideW == 0 || slack < 0 || window.kStartPt % per_block != 0) {
    fault(call, "needs a filter that fits the padded width of ", window.l1W,
          ", positive strides, and a kStartPt that is a multiple of ", per_block);
  }
  const int64_t places_across = slack / window.strideW + 1;
  const bool transposes = dst.memory == Memory::l0b || window.enTranspose;
  const OperandLayout layout{dst.memory == Memory::l0b, transposes ? window.kExtension : window.mExtension,
                             transposes ? window.mExtension : window.kExtension, per_block};
  uint8_t* const out = load_target(call, dst, layout.bytes());
  alignas(8) uint8_t padding[block_bytes];
  fill_span(padding, src.type, pad, per_block);
  charge(call, int64_t{window.mExtension} * window.kExtension * work_of::element);
  int64_t first_read = INT64_MAX;
  int64_t last_read = -1;

  for (int64_t m = 0; m < window.mExtension; ++m) {
    for (int64_t k = 0; k < window.kExtension; k += per_block) {
      const int64_t place = window.mStartPt + m;
      const int64_t block = (window.kStartPt + k) / per_block;
      const int64_t y = place / places_across * window.strideH +
                        block % taps / window.filterW * window.dilationFilterH - window.padList[2];
      const int64_t x =
          place % places_across * window.strideW + block % window.filterW * window.dilationFilterW - window.padList[0];
      const uint8_t* in = padding;
      if (y >= 0 && y < window.l1H && x >= 0 && x < window.l1W) {
        const int64_t offset = ((block / taps * window.l1H + y) * window.l1W + x) * block_bytes;
        in = cube_bytes(call, "src", src, Memory::l1, offset + block_bytes) + offset;
        first_read = std::min(first_read, offset);
        last_read = std::max(last_read, offset);
      }
      if (!transposes) std::memcpy(out + layout.index_of(m, k) * size, in, block_bytes);
      for (int64_t i = 0; transposes && i < std::min(per_block, window.kExtension - k); ++i) {
        std::memcpy(out + layout.index_of(k + i, m) * size, in + i * size, size);
      }
    }
  }
  // The window skips much of what lies between, so only the two ends count as read.
  if (last_read >= 0) load_source(call, src, first_read, {block_bytes, last_read - first_read, 2});
}

void multiply_fractals(const Call& call, const LocalRef& c, const LocalRef& a, const LocalRef& b, const LocalRef* bias,
                       const AscendC::MmadParams& params) {
  if (!core_identity().is_cube || params.m == 0 || params.n == 0 || params.k == 0) return;
  // With no bias tensor, the bias is at the start of its table.
  const LocalRef table = locate_local(call, Memory::bias, 0, c.type);
  if (bias == nullptr && params.cmatrixSource && !params.cmatrixInitVal) bias = &table;
  if (c.type == DType::int32) return multiply<int32_t>(call, c, a, b, bias, params);
  multiply<float>(call, c, a, b, bias, params);
}

void fill_fractals(const Call& call, const LocalRef& dst, int64_t repeats, int64_t length, int64_t gap, Scalar value) {
  if (dst.memory != Memory::l1 && dst.memory != Memory::l0a && dst.memory != Memory::l0b) {
    fault(call, "needs dst in L1, L0A or L0B, but it is in ", spec_of(dst.memory).name, "; Duplicate fills UB");
  }
  if (!core_identity().is_cube || repeats == 0 || length == 0) return;
  const int64_t unit = spec_of(dst.memory).alignment;
  const Runs runs{length * unit, (length + gap) * unit, repeats};
  uint8_t* const out =
      use_local(call, "dst", dst, dst.memory == Memory::l1 ? Pipe::copy_in : Pipe::load, Use::write, runs, unit);
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    fill_span(out + repeat * runs.period, dst.type, value, runs.length / size_of(dst.type));
  }
}

CubeSettings& cube_settings() {
  return current_core().cube;
}

}  // namespace opsmith::emulator
