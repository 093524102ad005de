// Runs the programs of a Triton kernel that link_for_cpu.py has built, and has what MLIR's code expects of its host.
#pragma once

#include <cstdlib>
#include <cstring>
#include <vector>

#include "opsmith/kernel_entry.hpp"

namespace opsmith::virtual_card {

using TritonProgram = void (*)(void* const* arguments, int32_t x, int32_t y, int32_t z);

// Those of the running program, which frees none itself.
inline std::vector<void*> program_buffers;

// The last three arguments are the grid. One block runs all of it, as the lowered atomics are plain stores.
template <TritonProgram program, size_t count>
void run_programs(void* const* arguments) {
  const auto size = [&](size_t axis) { return *static_cast<const int32_t*>(arguments[count - 3 + axis]); };
  for (int32_t index = 0; index < size(0) * size(1) * size(2); ++index) {
    program(arguments, index % size(0), index / size(0) % size(1), index / size(0) / size(1));
    for (void* buffer : std::exchange(program_buffers, {})) std::free(buffer);
  }
}

template <TritonProgram program, typename... Parameters>
emulator::KernelEntry triton_entry(emulator::Site site = emulator::Site::here()) {
  static constexpr emulator::ParameterShape shapes[] = {{sizeof(Parameters), alignof(Parameters)}...};
  const auto unpack_and_launch = [](const emulator::KernelEntry& entry, int64_t /*blocks*/, void* const* arguments) {
    emulator::launch([=] { run_programs<program, sizeof...(Parameters)>(arguments); }, 1, 0, 0, entry.site)();
  };
  return {site, nullptr, unpack_and_launch, shapes, sizeof...(Parameters)};
}

struct Memref {
  int64_t rank;
  const int64_t* words;  // two addresses, an offset, the sizes and the strides

  int64_t size(int64_t axis) const { return words[3 + axis]; }

  char* element(int64_t index, int64_t bytes) const {
    int64_t offset = words[2];
    for (int64_t axis = rank; axis-- > 0; index /= size(axis)) offset += index % size(axis) * words[3 + rank + axis];
    return reinterpret_cast<char* const*>(words)[1] + offset * bytes;
  }
};

// NOLINTBEGIN(misc-definitions-in-headers,bugprone-reserved-identifier,readability-identifier-naming): MLIR's names
extern "C" void* _mlir_memref_to_llvm_alloc(size_t bytes) {
  return program_buffers.emplace_back(std::malloc(bytes));
}

extern "C" void memrefCopy(int64_t bytes, const Memref* from, const Memref* to) {
  int64_t count = 1;
  for (int64_t axis = 0; axis < from->rank; ++axis) count *= from->size(axis);
  for (int64_t index = 0; index < count; ++index)
    std::memcpy(to->element(index, bytes), from->element(index, bytes), static_cast<size_t>(bytes));
}
// NOLINTEND(misc-definitions-in-headers,bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace opsmith::virtual_card
