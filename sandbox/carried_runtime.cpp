#include "sandbox/carried_runtime.hpp"

namespace opsmith::sandbox {

std::vector<fs::path> program_files(const fs::path& program) {
  const fs::path runtime = program.parent_path().parent_path() / "runtime";
  if (!fs::exists(runtime / "opsmith.bin")) return {program};
  return {program, runtime};
}

}  // namespace opsmith::sandbox
