// The state of one running core, and the sizes of its memories.
#pragma once

#include <array>
#include <bitset>
#include <map>
#include <optional>
#include <vector>

#include "opsmith/copy_calls.hpp"
#include "opsmith/core_calls.hpp"
#include "opsmith/cube_calls.hpp"
#include "opsmith/vector_calls.hpp"
#include "sandbox/emulator/chips.hpp"
#include "sandbox/emulator/cost/memory_traffic.hpp"
#include "sandbox/emulator/cost/vector_costs.hpp"
#include "sandbox/emulator/runtime/access_log.hpp"
#include "sandbox/emulator/runtime/pipeline.hpp"
#include "sandbox/emulator/runtime/scalar_cache.hpp"

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

constexpr int event_ids = 8;

struct MemorySpec {
  const char* name;
  int64_t capacity;
  int64_t alignment;
};

constexpr std::array<MemorySpec, 7> memory_specs{{
    {"UB", 192 << 10, 32},
    {"L1", 512 << 10, 32},
    {"L0A", 64 << 10, 512},
    {"L0B", 64 << 10, 512},
    {"L0C", 128 << 10, 64},
    {"the bias table", 1 << 10, 64},
    {"the Fixpipe buffer", 2 << 10, 128},
}};

constexpr const MemorySpec& spec_of(Memory memory) {
  return memory_specs[static_cast<size_t>(memory)];
}

const Chip& chip();

// What is too big to make anew for each core. It outlives one, to be used by the next.
struct CoreStorage {
  struct alignas(64) Line {
    uint8_t bytes[64];
  };

  std::array<std::vector<Line>, memory_specs.size()> bytes;
  std::array<std::vector<BlockState>, memory_specs.size()> states;
  ScalarCache cache;
  Timeline timeline{cache.unit};
  VectorCall vector_call;
  CoreTraffic traffic;
  Pipeline pipeline{timeline};
};

// A SetFlag that no WaitFlag has taken yet.
struct RaisedFlag {
  Call call;
  Route event;
  int id;
  Clock clock;
};

struct Core {
  CoreIdentity identity;
  size_t rank = 0;  // among all the cores of the launch

  CoreStorage* storage = nullptr;
  std::bitset<memory_specs.size()> poisoned;
  std::array<int64_t, memory_specs.size()> used_bytes{};
  int64_t buffer_count = 0;
  void* pipe = nullptr;

  std::vector<RaisedFlag> raised_flags;
  std::array<std::array<uint8_t, pipe_count>, pipe_count> reserved_event_ids{};  // a bit for each id
  uint32_t waits_for_other_cores = 0;
  bool follows_other_kind = false;  // whether races between its block's cube and vector cores are looked for
  AccessLog* log = nullptr;         // null if its races with other blocks are not

  int64_t unbooked_work = 0;
  int64_t accesses_until_checkpoint = 0;
  std::array<uintptr_t, 8> pages_of_no_tensor{};  // that raw pointers have led to

  bool mask_counts_elements = false;
  Mask mask = repeat_bytes;
  Atomic atomic = Atomic::none;
  DType atomic_type = DType::float32;
  std::optional<float> dequantise_scale;
  std::optional<Scalar> pad_value;
  VectorResults results;
  std::array<uint8_t, 16> compare_register{};
  CubeSettings cube;
  uint8_t* system_workspace = nullptr;
  bool shares_cube_core = false;
  std::map<const void*, std::vector<uint8_t>> matmul_operands;  // copies of those that were in UB

  // In a mixed kernel both kinds of core run the same code, and each skips the other's instructions.
  bool has(Memory memory) const {
    return identity.is_cube == (memory != Memory::ub) || (memory == Memory::l1 && shares_cube_core);
  }
};

// Outside a launch this ends the process: host code has called a device function.
Core& current_core();
// Null outside a launch.
Core* find_current_core();

}  // namespace opsmith::emulator
#pragma GCC visibility pop
