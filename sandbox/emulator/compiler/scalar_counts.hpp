// Makes a kernel count what its own C++ does, which no call of the API shows to the cost model.
#pragma once

#include <string>
#include <string_view>

namespace opsmith::emulator {

// Takes an optimised module with line tables. Each basic block then adds its operations to the running core's
// ScalarCode, each innermost loop leaves its line there, and each use of a raw pointer is reported. Code from the
// folder `headers` is not counted.
std::string count_scalar_work(std::string_view module, const std::string& headers);

}  // namespace opsmith::emulator
