// Copies that change a matrix from rows to the Nz layout, and back.
#include <algorithm>
#include <cstring>

#include "sandbox/emulator/runtime/copy.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/fractals.hpp"
#include "sandbox/emulator/runtime/work.hpp"

namespace opsmith::emulator {
namespace {

// `from(offset, runs)` uses those bytes of the source, and gives their address.
void rows_to_strips(const Call& call, const LocalRef& dst, const AscendC::Nd2NzParams& params, Pipe pipe, auto from) {
  if (!current_core().has(dst.memory) || params.ndNum == 0 || params.nValue == 0 || params.dValue == 0) return;
  const int64_t size = size_of(dst.type);
  const int64_t row_bytes = params.dValue * size;
  const int64_t strips = divide_up(row_bytes, block_bytes);
  const auto target_of = [&](int64_t matrix, int64_t row, int64_t strip) {
    return matrix * params.dstNzMatrixStride * size +
           (strip * params.dstNzC0Stride + row * params.dstNzNStride) * block_bytes;
  };
  uint8_t* const out =
      local_bytes(call, "dst", dst, target_of(params.ndNum - 1, params.nValue - 1, strips - 1) + block_bytes);
  charge(call, strips * params.ndNum * params.nValue * work_of::run);
  for (int64_t matrix = 0; matrix < params.ndNum; ++matrix) {
    // Where a strip's rows lie apart, its first stands for all.
    const Runs written{(params.dstNzNStride == 1 ? params.nValue : 1) * block_bytes, params.dstNzC0Stride * block_bytes,
                       strips};
    const LocalRef target = dst + target_of(matrix, 0, 0);
    const OverwriteCheck check(call, target, written);
    record_use(call, "dst", target, pipe, Use::write, written);
    if (params.dstNzNStride != 1) expose_address(dst);
    const uint8_t* const in =
        from(matrix * params.srcNdMatrixStride * size, Runs{row_bytes, params.srcDValue * size, params.nValue});
    for (int64_t row = 0; row < params.nValue; ++row) {
      std::memset(out + target_of(matrix, row, strips - 1), 0, block_bytes);
      for (int64_t strip = 0; strip < strips; ++strip) {
        std::memcpy(out + target_of(matrix, row, strip), in + row * params.srcDValue * size + strip * block_bytes,
                    std::min(block_bytes, row_bytes - strip * block_bytes));
      }
    }
  }
}

}  // namespace

void copy_to_fractals(const Call& call, const LocalRef& dst, const GlobalRef& src, const AscendC::Nd2NzParams& params) {
  rows_to_strips(call, dst, params, Pipe::copy_in, [&](int64_t offset, const Runs& runs) {
    return use_global(call, "src", src + offset, Use::read, runs);
  });
}

void copy_to_fractals(const Call& call, const LocalRef& dst, const LocalRef& src, const AscendC::Nd2NzParams& params) {
  if (!current_core().has(Memory::ub)) return;
  if (dst.memory != Memory::l1 || !current_core().has(Memory::l1)) {
    fault(call, "from UB to the NZ format needs dst in a TSCM queue, after REGIST_MATMUL_OBJ");
  }
  rows_to_strips(call, dst, params, Pipe::copy_out, [&](int64_t offset, const Runs& runs) {
    return use_local(call, "src", src + offset, Pipe::copy_out, Use::read, runs, offset == 0 ? block_bytes : 1);
  });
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
  const uint8_t* const in =
      local_bytes(call, "src", src, source_of(params.ndNum - 1, params.nValue - 1, params.dValue - 1) + size);
  uint8_t* const out = global_bytes(call, "dst", dst, target_of(params.ndNum - 1, params.nValue - 1, params.dValue));
  const int64_t strips = params.dValue / fractal_rows;
  charge(call, strips * params.ndNum * params.nValue * work_of::run);
  for (int64_t matrix = 0; matrix < params.ndNum; ++matrix) {
    record_use(call, "src", src + source_of(matrix, 0, 0), Pipe::copy_out, Use::read,
               {params.nValue * fractal_rows * size, source_of(0, 0, fractal_rows), strips});
    use_global(call, "dst", dst + target_of(matrix, 0, 0), use_of_store(),
               {params.dValue * size, params.dstDStride * size, params.nValue});
    for (int64_t row = 0; row < params.nValue; ++row) {
      for (int64_t column = 0; column < params.dValue; column += fractal_rows) {
        store_global(out + target_of(matrix, row, column), in + source_of(matrix, row, column), fractal_rows * size);
      }
    }
  }
}

}  // namespace opsmith::emulator
