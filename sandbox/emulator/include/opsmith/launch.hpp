// What `kernel<<<blocks, l2, stream>>>(arguments)` is rewritten to: `launch(kernel, blocks, l2, stream)(arguments)`.
#pragma once

#include "opsmith/operands.hpp"

namespace opsmith::emulator {

struct LaunchRequest {
  Site site;
  int64_t blocks;
  void (*run_block)(const void* closure);
  const void* closure;
  const uintptr_t* pointers;  // one for each argument; 0 where it is not a pointer
  size_t argument_count;
  uint64_t tiling_key = 0;
  uint8_t* user_workspace = nullptr;  // of an operator project
};

// Runs every block before it returns. A fault is recorded, not thrown.
void run_launch(const LaunchRequest& request);

template <typename T>
uintptr_t address_if_pointer(const T& argument) {
  if constexpr (std::is_pointer_v<T>) return reinterpret_cast<uintptr_t>(argument);
  return 0;
}

struct IgnoredArgument {
  template <typename T>
  IgnoredArgument(const T& /*value*/) {}
};

// The device compiler's host pass knows no `__gm__`, so a launch may pass plain pointers.
template <typename T>
auto as_kernel_argument(T argument) {
#ifdef OPSMITH_ADDRESS_SPACES
  if constexpr (std::is_pointer_v<T>) {
    return (__attribute__((address_space(1))) std::remove_pointer_t<T>*)argument;
  } else
#endif
  {
    return argument;
  }
}

template <typename Kernel>
auto launch(Kernel kernel, int64_t blocks, IgnoredArgument /*l2*/ = 0, IgnoredArgument /*stream*/ = 0,
            Site site = Site::here()) {
  return [=](auto... arguments) {
    const auto block = [&] { [&](auto... copies) { kernel(copies...); }(as_kernel_argument(arguments)...); };
    const auto run_block = [](const void* closure) { (*static_cast<decltype(&block)>(closure))(); };
    const uintptr_t pointers[] = {address_if_pointer(arguments)..., 0};
    run_launch({site, blocks, run_block, &block, pointers, sizeof...(arguments)});
  };
}

// An operator project's kernel. `addresses` are the inputs, the outputs, the workspace and the tiling data.
using OperatorKernel = void (*)(const void* addresses);

// A negative `variant` serves all.
bool register_kernel(const char* operator_name, int variant, OperatorKernel kernel);
void read_tiling(const Call& call, void* data, size_t bytes, uintptr_t address);

}  // namespace opsmith::emulator
