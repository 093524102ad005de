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

template <typename Kernel>
auto launch(Kernel kernel, int64_t blocks, IgnoredArgument /*l2*/ = 0, IgnoredArgument /*stream*/ = 0,
            Site site = Site::here()) {
  return [=](auto... arguments) {
    const auto block = [&] { kernel(arguments...); };
    const auto run_block = [](const void* closure) { (*static_cast<decltype(&block)>(closure))(); };
    const uintptr_t pointers[] = {address_if_pointer(arguments)..., 0};
    run_launch({site, blocks, run_block, &block, pointers, sizeof...(arguments)});
  };
}

}  // namespace opsmith::emulator
