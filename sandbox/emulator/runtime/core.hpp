// The state of one running core, and the chip's dimensions (those of an Ascend 910B2).
#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <vector>

#include "opsmith/copy_calls.hpp"
#include "opsmith/core_calls.hpp"
#include "opsmith/vector_calls.hpp"

namespace opsmith::emulator {

constexpr int physical_cube_cores = 24;
constexpr int physical_vector_cores = 48;
constexpr int event_ids = 8;

struct MemorySpec {
  const char* name;
  int64_t capacity;
  int64_t alignment;
};

constexpr std::array<MemorySpec, 5> memory_specs{{
    {"UB", 192 << 10, 32},
    {"L1", 512 << 10, 32},
    {"L0A", 64 << 10, 512},
    {"L0B", 64 << 10, 512},
    {"L0C", 128 << 10, 64},
}};

constexpr const MemorySpec& spec_of(Memory memory) {
  return memory_specs[static_cast<size_t>(memory)];
}

// The bytes of each memory. They outlive a core, to be used by the next.
using CoreStorage = std::array<std::vector<uint8_t>, memory_specs.size()>;

struct Core {
  CoreIdentity identity;
  size_t rank = 0;  // among all the cores of the launch

  CoreStorage* storage = nullptr;
  std::bitset<memory_specs.size()> poisoned;
  std::array<int64_t, memory_specs.size()> used_bytes{};
  int64_t buffer_count = 0;
  void* pipe = nullptr;

  std::array<std::array<int, event_ids>, max_event_kinds> pending_flags{};
  std::array<std::bitset<event_ids>, max_event_kinds> reserved_event_ids{};

  bool mask_counts_elements = false;
  Mask mask = repeat_bytes;
  Atomic atomic = Atomic::none;
  DType atomic_type = DType::float32;
  std::optional<float> dequantise_scale;
  uint8_t* system_workspace = nullptr;

  // In a mixed kernel both kinds of core run the same code, and each skips the other's instructions.
  bool has(Memory memory) const { return identity.is_cube == (memory != Memory::ub); }
};

// Outside a launch this ends the process: host code has called a device function.
Core& current_core();

}  // namespace opsmith::emulator
