// What an operator project's kernel is compiled with, besides its generated tiling structs and DTYPE_ macros.
#pragma once

#include <utility>

#include "kernel_operator.h"

namespace opsmith::emulator {

template <typename T>
T tiling_data(uintptr_t address, Site site = Site::here()) {
  T data;
  read_tiling({"GET_TILING_DATA", site}, &data, sizeof data, address);
  return data;
}

template <auto kernel, size_t... index>
void call_with_addresses(const void* addresses, std::index_sequence<index...> /*indices*/) {
  static_assert(std::is_invocable_v<decltype(kernel), decltype((GM_ADDR)index)...>,
                "The kernel must take a GM_ADDR for each input and output, then the workspace and the tiling data");
  kernel((GM_ADDR) static_cast<uint8_t* const*>(addresses)[index]...);
}

template <auto kernel, size_t parameters>
void run_operator_block(const void* addresses) {
  call_with_addresses<kernel>(addresses, std::make_index_sequence<parameters>());
}

}  // namespace opsmith::emulator

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names
// Follows the kernel's source. The variant -1 stands for all.
#define OPSMITH_REGISTER_KERNEL(kernel, operator_name, variant)                   \
  static const bool opsmith_is_registered = ::opsmith::emulator::register_kernel( \
      operator_name, variant, ::opsmith::emulator::run_operator_block<kernel, OPSMITH_KERNEL_PARAMETERS>)
#define REGISTER_TILING_DEFAULT(Type) using RegisteredTilingData = Type
#define GET_TILING_DATA_WITH_STRUCT(Type, name, address) \
  Type name = ::opsmith::emulator::tiling_data<Type>((uintptr_t)(address));
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(RegisteredTilingData, name, address)
#define GET_TILING_DATA_MEMBER(Type, member, name, address) \
  auto name = ::opsmith::emulator::tiling_data<Type>((uintptr_t)(address)).member;
// NOLINTEND(bugprone-macro-parentheses)
