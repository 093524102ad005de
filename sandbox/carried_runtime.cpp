#include "sandbox/carried_runtime.hpp"

#include <iconv.h>

#include <cstdlib>

#include "base/text.hpp"

namespace opsmith::sandbox {

std::vector<fs::path> program_files(const fs::path& program) {
  const fs::path runtime = program.parent_path().parent_path() / "runtime";
  if (!fs::exists(runtime / "opsmith.bin")) return {program};
  return {program, runtime};
}

void use_carried_converters() {
  std::error_code absent;
  const fs::path converters = fs::read_symlink("/proc/self/exe", absent).parent_path() / "gconv";
  if (absent || !fs::exists(converters / "gconv-modules", absent)) return;

  // glibc reads the variable once. It must not reach the host's programs, whose glibc is another.
  constexpr const char* kVariable = "GCONV_PATH";
  const std::string before = base::environment_variable(kVariable);
  ::setenv(kVariable, converters.c_str(), 1);
  if (iconv_t first = ::iconv_open("UTF-8", "ASCII"); reinterpret_cast<intptr_t>(first) != -1) ::iconv_close(first);
  before.empty() ? ::unsetenv(kVariable) : ::setenv(kVariable, before.c_str(), 1);
}

}  // namespace opsmith::sandbox
