// For the stand-in bisheng and for clang-tidy: turns AscendC into the C++ that the emulator's headers take.
//
//   translate SOURCE OUTPUT [HEADER_FOLDER]    with a folder, also makes the aclrtlaunch_<kernel> functions

#include "base/files.hpp"
#include "sandbox/emulator/launch_rewrite.hpp"
#include "sandbox/emulator/launch_stubs.hpp"

int main(int count, char** arguments) {
  using namespace opsmith;
  std::string source = base::read_file(arguments[1]);
  if (count > 3) {
    for (const sandbox::KernelDefinition& kernel : sandbox::find_kernels(source)) {
      source += "\n// NOLINTBEGIN: generated\n" + launch_stub(kernel) + "\n// NOLINTEND\n";
      base::write_file(fs::path(arguments[3]) / launch_header_name(kernel), launch_header(kernel));
    }
  }
  base::write_file(arguments[2], "#line 1 \"" + std::string(arguments[1]) + "\"\n" + sandbox::rewrite_launches(source));
}
