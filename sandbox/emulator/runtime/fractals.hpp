// What the calls share that work on the cube unit's layouts.
#pragma once

#include "sandbox/emulator/runtime/access.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/reports.hpp"

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

constexpr int64_t fractal_rows = 16;
constexpr int64_t fractal_bytes = fractal_rows * block_bytes;

// L0C is Nz: strips of 16 columns, each `strip_rows` high.
constexpr int64_t result_index(int64_t row, int64_t column, int64_t strip_rows) {
  return (column / fractal_rows * strip_rows + row) * fractal_rows + column % fractal_rows;
}

inline uint8_t* cube_bytes(const Call& call, const char* role, const LocalRef& tensor, Memory expected, int64_t bytes) {
  if (tensor.buffer != nullptr && tensor.memory != expected) {
    fault(call, "needs ", role, " in ", spec_of(expected).name, ", but it is in ", spec_of(tensor.memory).name);
  }
  return local_bytes(call, role, tensor, bytes, spec_of(expected).alignment);
}

inline uint8_t* use_cube(const Call& call, const char* role, const LocalRef& tensor, Memory expected, Pipe pipe,
                         Use use, const Runs& runs) {
  uint8_t* const data = cube_bytes(call, role, tensor, expected, runs.reach());
  record_use(call, role, tensor, pipe, use, runs);
  return data;
}

}  // namespace opsmith::emulator
#pragma GCC visibility pop
