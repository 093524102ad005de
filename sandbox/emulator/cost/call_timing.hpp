// Puts the running core's calls on its timeline.
#pragma once

#include "opsmith/matmul_calls.hpp"
#include "sandbox/emulator/cost/memory_traffic.hpp"

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

// Sources come first. The destination completes the call.
void time_vector_operand(const Call& call, const LocalRef& tensor, Use use, int64_t repeats, int64_t block_stride = 1);
void time_copy(const Call& call, Pipe pipe, const Bursts& bursts);
// For what a cube core's pipes write to its own memories.
void time_cube_move(const Call& call, Pipe pipe, Memory to, int64_t bytes);
void time_mmad(const Call& call, DType type, int64_t rows, int64_t columns, int64_t depth);
void time_product(const Call& call, const Product& product, const Matrix& c);

}  // namespace opsmith::emulator
#pragma GCC visibility pop
