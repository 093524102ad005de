// What the device compiler refuses in an `__aicore__` function although it is C++.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace opsmith::emulator {

// The symbols of the device functions that a source defines, and of those that it uses but only declares.
struct DeviceSymbols {
  std::set<std::string> defined;
  std::set<std::string> undefined;
};

// `module` is unoptimised LLVM text with line tables, in which device functions are `hot`. `address_space_errors` is
// what clang said with `__gm__` as an address space, if it then failed. Files under `headers` are exempt.
// Gives errors in clang's form and the device compiler's words, or nothing, and adds to `symbols`.
std::string check_device_code(std::string_view module, std::string_view address_space_errors,
                              const std::string& headers, DeviceSymbols& symbols);

}  // namespace opsmith::emulator
