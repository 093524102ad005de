// Fixpipe: sums leave L0C, and are narrowed or quantised on the way.
#include <algorithm>
#include <cstring>

#include "sandbox/emulator/runtime/copy.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/fractals.hpp"
#include "sandbox/emulator/runtime/gemm.hpp"
#include "sandbox/emulator/runtime/spans.hpp"
#include "sandbox/emulator/runtime/work.hpp"

namespace opsmith::emulator {
namespace {

bool converts(QuantMode_t mode, DType from, DType to) {
  const bool to_byte = to == DType::int8 || to == DType::uint8;
  if (from == to) return mode == NoQuant && size_of(from) == 4;
  if (from == DType::int32) {
    return to == DType::half ? mode == DEQF16 || mode == VDEQF16 : to_byte && (mode == REQ8 || mode == VREQ8);
  }
  if (from != DType::float32) return false;
  if (to_byte) return mode == QF322B8_PRE || mode == VQF322B8_PRE;
  return to == DType::half ? mode == F322F16 : to == DType::bfloat16 && mode == F322BF16;
}

// `to(offset, runs)` uses those bytes of the destination, and gives their address. `store` writes there.
void drain(const Call& call, DType type, const LocalRef& src, const AscendC::FixpipeParamsV220& params, bool to_rows,
           auto to, auto store) {
  const int64_t matrices = to_rows ? params.ndNum : 1;
  if (!core_identity().is_cube || matrices == 0 || params.mSize == 0 || params.nSize == 0) return;
  if (!converts(params.quantPre, src.type, type)) {
    fault(call, "from ", name_of(src.type), " to ", name_of(type),
          " has the wrong quantPre: use NoQuant for equal types; F322F16, F322BF16 or (V)QF322B8_PRE from float; and "
          "(V)DEQF16 or (V)REQ8 from int32_t");
  }
  // With unit flags, Mmad and Fixpipe wait for each other block by block.
  if (params.unitFlag != 0) current_core().storage->pipeline.order(Pipe::cube, Pipe::fixpipe);
  QuantWords words{&params.deqScalar, 0};
  // The chip takes the words out of L1 first, so the result may overwrite them.
  std::vector<uint64_t> by_column;
  if (params.quantPre == VDEQF16 || params.quantPre == VREQ8 || params.quantPre == VQF322B8_PRE) {
    const auto* const given =
        reinterpret_cast<const uint64_t*>(use_local(call, "the scales", cube_settings().column_scales, Pipe::fixpipe,
                                                    Use::read, params.nSize * size_of(DType::uint64)));
    by_column.assign(given, given + params.nSize);
    words = {by_column.data(), 1};
  }
  constexpr int64_t matrix_stride_unit = 1024;
  const int64_t size = size_of(type);
  // In Nz, bytes merge into strips of 32 columns, and floats can be split into strips of 8.
  const int64_t width = !to_rows && (size == 1 || params.isChannelSplit) ? block_bytes / size : fractal_rows;
  const int64_t step = std::min(width, fractal_rows);
  const auto source_of = [&](int64_t matrix, int64_t row, int64_t column) {
    return matrix * params.srcNdStride * matrix_stride_unit +
           result_index(row, column, params.srcStride) * size_of(src.type);
  };
  const auto target_of = [&](int64_t matrix, int64_t row, int64_t column) {
    if (to_rows) return (matrix * params.dstNdStride + row * params.dstStride + column) * size;
    const int64_t strip = column / width;
    // A last 16 columns of bytes have nothing to merge with.
    const int64_t strip_width = params.nSize - strip * width <= step ? step : width;
    return strip * params.dstStride * block_bytes + (row * strip_width + column % width) * size;
  };
  const uint8_t* const in = cube_bytes(call, "src", src, Memory::l0c,
                                       source_of(matrices - 1, params.mSize - 1, params.nSize - 1) + size_of(src.type));
  charge(call, matrices * params.mSize * params.nSize * work_of::element);
  const Runs read{((params.mSize - 1) * fractal_rows + 1) * size_of(src.type), source_of(0, 0, fractal_rows),
                  divide_up(params.nSize, fractal_rows)};
  // In Nz the last strip may be the narrowest, and its length stands for all.
  const Runs written = to_rows ? Runs(params.nSize * size, params.dstStride * size, params.mSize)
                               : Runs(target_of(0, params.mSize - 1, params.nSize - 1) -
                                          target_of(0, 0, (params.nSize - 1) / width * width) + size,
                                      params.dstStride * block_bytes, divide_up(params.nSize, width));
  for (int64_t matrix = 0; matrix < matrices; ++matrix) {
    record_use(call, "src", src + source_of(matrix, 0, 0), Pipe::fixpipe, Use::read, read);
    uint8_t* const out = to(target_of(matrix, 0, 0), written);
    for (int64_t row = 0; row < params.mSize; ++row) {
      for (int64_t column = 0; column < params.nSize; column += step) {
        const int64_t count = std::min(step, params.nSize - column);
        float values[fractal_rows];
        map_span(params.reluEn ? Op::relu : Op::copy, values, src.type, in + source_of(matrix, row, column), nullptr,
                 {}, src.type, count);
        narrow_sums(call, values, src.type, type, words.from(column), count);
        store(out + target_of(0, row, column), reinterpret_cast<const uint8_t*>(values), count * size);
      }
    }
  }
}

}  // namespace

void store_fractals(const Call& call, const GlobalRef& dst, const LocalRef& src,
                    const AscendC::FixpipeParamsV220& params, bool to_rows) {
  const auto to = [&](int64_t offset, const Runs& runs) {
    return use_global(call, "dst", dst + offset, use_of_store(), runs, Pipe::fixpipe);
  };
  drain(call, dst.type, src, params, to_rows, to, store_global);
}

void store_fractals(const Call& call, const LocalRef& dst, const LocalRef& src,
                    const AscendC::FixpipeParamsV220& params, bool /*to_rows*/) {
  const auto to = [&](int64_t offset, const Runs& runs) {
    return use_cube(call, "dst", dst + offset, Memory::l1, Pipe::fixpipe, Use::write, runs);
  };
  // On A2 the way to L1 keeps the Nz layout.
  drain(call, dst.type, src, params, false, to, std::memcpy);
}

}  // namespace opsmith::emulator
