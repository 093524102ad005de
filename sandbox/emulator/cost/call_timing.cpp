#include "sandbox/emulator/cost/call_timing.hpp"

#include <algorithm>

#include "sandbox/emulator/cost/figures.hpp"
#include "sandbox/emulator/runtime/access.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"

namespace opsmith::emulator {
namespace {

// In a cycle the cube multiplies 16 x k by k x 16.
double mmad_cycles(DType type, int64_t rows, int64_t columns, int64_t depth) {
  constexpr int64_t side = 16;
  const int64_t depth_in_a_cycle = type == DType::float32 ? 4 : elements_per_block(type);
  return static_cast<double>(divide_up(rows, side) * divide_up(columns, side) * divide_up(depth, depth_in_a_cycle));
}

struct Tile {
  int64_t row, column;
  int64_t rows, columns;
};

// The cycles in which the Matmul object moves a tile of a matrix, in pieces of the shape `piece`.
double move_cycles(const Matrix& matrix, Pipe pipe, Tile tile, Shape piece) {
  if (matrix.is_transposed) {
    tile = {tile.column, tile.row, tile.columns, tile.rows};
    piece = {piece.columns, piece.rows};
  }
  const int64_t bytes = bytes_for(matrix.type, tile.rows * tile.columns);
  if (matrix.is_local) {
    // Between a vector core and the cube core, data goes through L2.
    return matrix.local.memory == Memory::ub ? static_cast<double>(bytes) / figures::cube_load_rate : 0;
  }
  const bool is_nz = matrix.strip_width != 0;
  const int64_t first =
      is_nz ? tile.column * matrix.stride + tile.row * matrix.strip_width : tile.row * matrix.stride + tile.column;
  const int64_t length = bytes_for(matrix.type, is_nz ? piece.rows * matrix.strip_width : piece.columns);
  const Bursts bursts{matrix.global + bytes_for(matrix.type, matrix.start + first), length,
                      is_nz ? length : bytes_for(matrix.type, matrix.stride), divide_up(bytes, length)};
  const CallCost cost = current_core().storage->traffic.copy(bursts, pipe, true);
  return cost.work + cost.waste;
}

}  // namespace

void time_vector_operand(const Call& call, const LocalRef& tensor, Use use, int64_t repeats, int64_t block_stride) {
  CoreStorage& storage = *current_core().storage;
  const auto* const ub = reinterpret_cast<const uint8_t*>(storage.bytes[static_cast<size_t>(Memory::ub)].data());
  const VectorOperand operand{tensor.buffer + tensor.offset - ub, tensor.type, repeats, block_stride};
  if (use != Use::write) storage.vector_call.add_source(operand);
  if (use != Use::read) storage.timeline.run(call, Pipe::vector, storage.vector_call.finish(call.api, operand));
}

void time_copy(const Call& call, Pipe pipe, const Bursts& bursts) {
  const Core& core = current_core();
  core.storage->timeline.run(call, pipe, core.storage->traffic.copy(bursts, pipe, core.identity.is_cube));
}

void time_cube_move(const Call& call, Pipe pipe, Memory to, int64_t bytes) {
  const auto size = static_cast<double>(bytes);
  const double rate = to == Memory::l0a ? figures::l0a_rate : figures::l0b_rate;
  current_core().storage->timeline.run(call, pipe,
                                       {.work = size / rate, .latency = figures::cube_instruction, .bytes = size});
}

void time_mmad(const Call& call, DType type, int64_t rows, int64_t columns, int64_t depth) {
  current_core().storage->timeline.run(call, Pipe::cube,
                                       {.work = mmad_cycles(type, rows, columns, depth),
                                        .latency = figures::cube_instruction,
                                        .bytes = static_cast<double>(bytes_for(type, (rows + columns) * depth))});
}

// The library goes through C tile by tile, and through the depth of each in base blocks.
void time_product(const Call& call, const Product& product, const Matrix& c) {
  const MatmulPlan& plan = product.plan;
  const auto within = [](int64_t base, int64_t size) { return base > 0 ? std::min(base, size) : size; };
  const Shape base{within(plan.base_m, product.rows), within(plan.base_n, product.columns)};
  const int64_t depth = product.depth;
  const int64_t down = divide_up(product.rows, base.rows);
  const int64_t across = divide_up(product.columns, base.columns);
  const int64_t steps = divide_up(depth, within(plan.base_k, depth));
  const auto loaded_depth = [&](int64_t step) {
    return within(plan.base_k * (plan.loads_many_blocks ? step : 1), depth);
  };
  const auto bytes = [&](int64_t elements) { return static_cast<double>(bytes_for(product.a.type, elements)); };

  PerPipe busy{};
  const auto of = [&](Pipe pipe) -> double& { return busy[static_cast<size_t>(pipe)]; };
  for (int64_t index = 0; index < down * across; ++index) {
    const int64_t row = base.rows * (plan.goes_down_first ? index % down : index / across);
    const int64_t column = base.columns * (plan.goes_down_first ? index / down : index % across);
    const int64_t rows = std::min(base.rows, product.rows - row);
    const int64_t columns = std::min(base.columns, product.columns - column);
    // An operand stays in L1 for the next tile if all its blocks along the depth fit there.
    if (column == 0 || plan.a_blocks_in_l1 < steps) {
      of(Pipe::copy_in) += move_cycles(product.a, Pipe::copy_in, {product.first_row + row, 0, rows, depth},
                                       {rows, loaded_depth(plan.a_step)});
    }
    if (row == 0 || plan.b_blocks_in_l1 < steps) {
      of(Pipe::copy_in) += move_cycles(product.b, Pipe::copy_in, {0, product.first_column + column, depth, columns},
                                       {loaded_depth(plan.b_step), columns});
    }
    of(Pipe::load) += bytes(rows * depth) / figures::l0a_rate + bytes(columns * depth) / figures::l0b_rate;
    of(Pipe::cube) += mmad_cycles(product.a.type, rows, columns, depth);
    of(Pipe::fixpipe) += move_cycles(c, Pipe::fixpipe, {row, column, rows, columns}, {rows, columns});
    of(Pipe::scalar) += static_cast<double>(steps) * figures::matmul_step;
  }
  // A tile fills L0C, so the next waits while it is stored.
  const double computing = of(Pipe::cube) + of(Pipe::fixpipe);
  // The Norm template loads a block when it is needed, which shows once loads are slower than products.
  const double late_loads = plan.loads_many_blocks ? 0 : std::clamp(of(Pipe::copy_in) - computing, 0.0, computing);
  const double exposed = figures::plain_matmul_waiting * late_loads;
  const double cycles = std::max(computing, std::ranges::max(busy)) + exposed + figures::hit_latency;
  Timeline& timeline = current_core().storage->timeline;
  timeline.run_product(call, busy, cycles, plan.was_requested);
  if (plan.is_awaited) timeline.wait_for_products();
}

void wait_for_products() {
  current_core().storage->timeline.wait_for_products();
}

}  // namespace opsmith::emulator
