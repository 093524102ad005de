// The cube unit's basic calls, on the fractal layouts that the chip uses.
#include <algorithm>
#include <cstring>
#include <vector>

#include "opsmith/cube_calls.hpp"
#include "sandbox/emulator/runtime/access.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/fractals.hpp"
#include "sandbox/emulator/runtime/gemm.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/spans.hpp"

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

uint8_t* load_target(const Call& call, const LocalRef& dst, int64_t bytes) {
  return cube_bytes(call, "dst", dst, dst.memory == Memory::l0b ? Memory::l0b : Memory::l0a, bytes);
}

// `to` and `from` check that many bytes of an operand, and give its address.
void move_fractals(const Call& call, const AscendC::LoadData2DParams& params, auto to, auto from) {
  if (params.addrMode != 0) fault(call, "with an addrMode is not in the emulator");
  const auto source_of = [&](int64_t repeat) {
    return (params.startIndex + repeat * params.srcStride) * fractal_bytes;
  };
  const auto target_of = [&](int64_t repeat) { return repeat * (1 + params.dstGap) * fractal_bytes; };
  uint8_t* const out = to(target_of(params.repeatTimes - 1) + fractal_bytes);
  const uint8_t* const in = from(source_of(params.repeatTimes - 1) + fractal_bytes);
  for (int64_t repeat = 0; repeat < params.repeatTimes; ++repeat)
    std::memcpy(out + target_of(repeat), in + source_of(repeat), fractal_bytes);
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
  const uint8_t* const left =
      cube_bytes(call, "A", a, Memory::l0a, rows == 1 ? bytes_for(a.type, params.k) : a_layout.bytes());
  const uint8_t* const right = cube_bytes(call, "B", b, Memory::l0b, b_layout.bytes());
  T* const out = reinterpret_cast<T*>(
      cube_bytes(call, "C", c, Memory::l0c, strip_rows * round_up(columns, fractal_rows) * size_of(c.type)));

  const T* const start =
      bias == nullptr
          ? nullptr
          : reinterpret_cast<const T*>(cube_bytes(call, "the bias", *bias, Memory::bias, columns * size_of(c.type)));

  std::vector<T> sums(rows * columns);
  add_product(sums.data(), unpack<T>(left, a.type, a_layout, rows == 1).data(),
              unpack<T>(right, b.type, b_layout, false).data(), rows, columns, params.k);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      T& element = out[result_index(row, column, strip_rows)];
      if (start != nullptr) {
        element = start[column];
      } else if (params.cmatrixInitVal && !params.isBias) {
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
  const auto from = [&](int64_t bytes) { return use_global(call, "src", src, Use::read, bytes); };
  const auto to = [&](int64_t bytes) {
    return dst.memory == Memory::l1 ? local_bytes(call, "dst", dst, bytes) : load_target(call, dst, bytes);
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
      call, params, [&](int64_t bytes) { return load_target(call, dst, bytes); },
      [&](int64_t bytes) { return cube_bytes(call, "src", src, Memory::l1, bytes); });
}

void load_transposed(const Call& call, const LocalRef& dst, const LocalRef& src,
                     const AscendC::LoadData2dTransposeParams& params) {
  if (!core_identity().is_cube || params.repeatTimes == 0) return;
  if (params.addrMode != 0) fault(call, "with an addrMode is not in the emulator");
  const int64_t size = size_of(src.type);
  const int64_t fractals = size == 2 ? 1 : 2;
  const int64_t fractal_step = (1 + params.dstFracGap) * fractal_bytes;
  const auto source_of = [&](int64_t repeat) {
    return (params.startIndex + repeat * params.srcStride) * fractals * fractal_bytes;
  };
  const auto target_of = [&](int64_t repeat) { return repeat * (1 + params.dstGap) * fractal_bytes; };
  uint8_t* const out =
      load_target(call, dst, target_of(params.repeatTimes - 1) + (fractals - 1) * fractal_step + fractal_bytes);
  const uint8_t* const in =
      cube_bytes(call, "src", src, Memory::l1, source_of(params.repeatTimes - 1) + fractals * fractal_bytes);
  for (int64_t repeat = 0; repeat < params.repeatTimes; ++repeat)
    transpose_square(out + target_of(repeat), fractal_step, in + source_of(repeat), size);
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
      }
      if (!transposes) std::memcpy(out + layout.index_of(m, k) * size, in, block_bytes);
      for (int64_t i = 0; transposes && i < std::min(per_block, window.kExtension - k); ++i) {
        std::memcpy(out + layout.index_of(k + i, m) * size, in + i * size, size);
      }
    }
  }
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
  uint8_t* const out = local_bytes(call, "dst", dst, runs.reach(), unit);
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    fill_span(out + repeat * runs.period, dst.type, value, runs.length / size_of(dst.type));
  }
}

CubeSettings& cube_settings() {
  return current_core().cube;
}

}  // namespace opsmith::emulator
