// Copies that change a matrix from rows to the Nz layout, and back.
#include <algorithm>
#include <cstring>

#include "sandbox/emulator/runtime/copy.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/fractals.hpp"

namespace opsmith::emulator {
namespace {

// `from` checks that many bytes of the source, and gives its address.
void rows_to_strips(const Call& call, const LocalRef& dst, const AscendC::Nd2NzParams& params, auto from) {
  if (!current_core().has(dst.memory) || params.ndNum == 0 || params.nValue == 0 || params.dValue == 0) return;
  const int64_t size = size_of(dst.type);
  const int64_t row_bytes = params.dValue * size;
  const int64_t strips = divide_up(row_bytes, block_bytes);
  const auto source_of = [&](int64_t matrix, int64_t row) {
    return (matrix * params.srcNdMatrixStride + row * params.srcDValue) * size;
  };
  const auto target_of = [&](int64_t matrix, int64_t row, int64_t strip) {
    return matrix * params.dstNzMatrixStride * size +
           (strip * params.dstNzC0Stride + row * params.dstNzNStride) * block_bytes;
  };
  uint8_t* const out = use_local(call, "dst", dst, Pipe::copy_in, Use::write,
                                 target_of(params.ndNum - 1, params.nValue - 1, strips - 1) + block_bytes);
  const uint8_t* const in = from(source_of(params.ndNum - 1, params.nValue - 1) + row_bytes);
  for (int64_t matrix = 0; matrix < params.ndNum; ++matrix) {
    for (int64_t row = 0; row < params.nValue; ++row) {
      std::memset(out + target_of(matrix, row, strips - 1), 0, block_bytes);
      for (int64_t strip = 0; strip < strips; ++strip) {
        std::memcpy(out + target_of(matrix, row, strip), in + source_of(matrix, row) + strip * block_bytes,
                    std::min(block_bytes, row_bytes - strip * block_bytes));
      }
    }
  }
}

}  // namespace

void copy_to_fractals(const Call& call, const LocalRef& dst, const GlobalRef& src, const AscendC::Nd2NzParams& params) {
  rows_to_strips(call, dst, params, [&](int64_t bytes) { return use_global(call, "src", src, Use::read, bytes); });
}

void copy_to_fractals(const Call& call, const LocalRef& dst, const LocalRef& src, const AscendC::Nd2NzParams& params) {
  if (!current_core().has(Memory::ub)) return;
  if (dst.memory != Memory::l1 || !current_core().has(Memory::l1)) {
    fault(call, "from UB to the NZ format needs dst in a TSCM queue, after REGIST_MATMUL_OBJ");
  }
  rows_to_strips(call, dst, params,
                 [&](int64_t bytes) { return use_local(call, "src", src, Pipe::copy_out, Use::read, bytes); });
}

void copy_from_fractals(const Call& call, const GlobalRef& dst, const LocalRef& src,
                        const AscendC::Nz2NdParamsFull& params) {
  if (!current_core().has(src.memory) || params.ndNum == 0 || params.nValue == 0 || params.dValue == 0) return;
  if (params.dValue % fractal_rows != 0) fault(call, "got dValue ", params.dValue, ", which is not a multiple of 16");
  const int64_t size = size_of(src.type);
  const auto source_of = [&](int64_t matrix, int64_t row, int64_t column) {
    return (matrix * params.srcNdMatrixStride * fractal_rows * fractal_rows +
            result_index(row, column, params.srcNStride)) *
           size;
  };
  const auto target_of = [&](int64_t matrix, int64_t row, int64_t column) {
    return (matrix * params.dstNdMatrixStride + row * params.dstDStride + column) * size;
  };
  const uint8_t* const in = use_local(call, "src", src, Pipe::copy_out, Use::read,
                                      source_of(params.ndNum - 1, params.nValue - 1, params.dValue - 1) + size);
  uint8_t* const out = global_bytes(call, "dst", dst, target_of(params.ndNum - 1, params.nValue - 1, params.dValue));
  for (int64_t matrix = 0; matrix < params.ndNum; ++matrix) {
    for (int64_t row = 0; row < params.nValue; ++row) {
      for (int64_t column = 0; column < params.dValue; column += fractal_rows) {
        store_global(out + target_of(matrix, row, column), in + source_of(matrix, row, column), fractal_rows * size);
      }
    }
  }
}

}  // namespace opsmith::emulator
