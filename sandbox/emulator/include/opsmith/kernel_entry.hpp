// A kernel as hosts see it that know its arguments only as bytes. Generated code makes these.
#pragma once

#include <utility>

#include "opsmith/launch.hpp"

namespace opsmith::emulator {

struct ParameterShape {
  size_t bytes;
  size_t alignment;
};

struct KernelEntry {
  Site site;
  void (*kernel)();
  void (*unpack_and_launch)(const KernelEntry& entry, int64_t blocks, void* const* arguments);
  const ParameterShape* parameters;
  size_t parameter_count;

  // Each element points at the value of one argument.
  void launch(int64_t blocks, void* const* arguments) const { unpack_and_launch(*this, blocks, arguments); }
};

// A binary exports each entry under this prefix and the name that aclrtBinaryGetFunction takes.
constexpr const char* entry_prefix = "opsmith_kernel_";

template <typename... Parameters, size_t... index>
KernelEntry indexed_entry_of(void (*kernel)(Parameters...), Site site, std::index_sequence<index...> /*indices*/) {
  static constexpr ParameterShape shapes[] = {{sizeof(Parameters), alignof(Parameters)}..., {0, 1}};
  const auto unpack_and_launch = [](const KernelEntry& entry, int64_t blocks, [[maybe_unused]] void* const* arguments) {
    const auto typed = reinterpret_cast<void (*)(Parameters...)>(entry.kernel);
    launch(typed, blocks, nullptr, nullptr, entry.site)(*static_cast<std::decay_t<Parameters>*>(arguments[index])...);
  };
  return {site, reinterpret_cast<void (*)()>(kernel), unpack_and_launch, shapes, sizeof...(Parameters)};
}

template <typename... Parameters>
KernelEntry entry_of(void (*kernel)(Parameters...), Site site = Site::here()) {
  return indexed_entry_of(kernel, site, std::index_sequence_for<Parameters...>());
}

}  // namespace opsmith::emulator
