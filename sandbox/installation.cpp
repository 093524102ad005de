#include "sandbox/installation.hpp"

#include "base/error.hpp"

namespace opsmith::sandbox {

Installation Installation::locate() {
  const fs::path program = fs::read_symlink("/proc/self/exe");
  const fs::path folder = program.parent_path();
  for (const fs::path& root : {folder, folder.parent_path()}) {
    Installation installation{program, root / "lib" / "opsmith"};
    if (fs::exists(installation.keeper())) return installation;
  }
  throw base::Error("lib/opsmith is missing beside {}; install with cmake --install, not by copying the program",
                    program.native());
}

}  // namespace opsmith::sandbox
