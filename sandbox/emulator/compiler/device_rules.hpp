// What the device compiler refuses in an `__aicore__` function although it is C++.
#pragma once

#include <string>
#include <string_view>

namespace opsmith::emulator {

// `module` is unoptimised LLVM text with line tables, in which device functions are `hot`. `address_space_errors` is
// what clang said with `__gm__` as an address space, if it then failed. Files under `headers` are exempt.
// Gives errors in clang's form and the device compiler's words, or nothing.
std::string check_device_code(std::string_view module, std::string_view address_space_errors,
                              const std::string& headers);

}  // namespace opsmith::emulator
