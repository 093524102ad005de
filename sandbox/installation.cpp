#include "sandbox/installation.hpp"

#include "base/error.hpp"

namespace opsmith::sandbox {

Installation Installation::locate() {
  const fs::path running = fs::read_symlink("/proc/self/exe");
  const fs::path folder = running.parent_path();
  // Installed, the program has a folder to itself, which can lead an agent's PATH without hiding the chosen Python.
  // From the tarball, what runs is the loader in runtime/, beside that folder.
  const Installation installed{folder.parent_path() / "bin" / "opsmith", folder.parent_path()};
  const Installation built{running, folder / "lib" / "opsmith"};
  for (const Installation& installation : {installed, built}) {
    if (fs::exists(installation.keeper())) return installation;
  }
  throw base::Error("lib/opsmith is missing beside {}; link to the program, or install it, but do not copy it",
                    running.native());
}

}  // namespace opsmith::sandbox
