#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/exit_codes.hpp"
#include "sandbox/execution/cache.hpp"
#include "sandbox/execution/python.hpp"

namespace opsmith::daemon {

int example_command(Arguments arguments) {
  Flags flags("example",
              "Runs the example campaign, which needs no key or card: its model is scripted and its NPUs are emulated. "
              "Other flags go on to opsmith run.");
  flags.value("--output", "DIR", "Where results go (example-output)");
  flags.value("--python", "PATH", "A Python that has PyTorch (OPSMITH_PYTHON, else python3)");
  flags.keep_unknown();
  if (!flags.parse(arguments)) return kExitDone;

  const auto installation = sandbox::Installation::locate();
  std::vector<std::string> words{sandbox::Python::find(flags.text("--python"), installation).executable(),
                                 "-B",
                                 installation.resources / "examples" / "run_campaign.py",
                                 installation.program,
                                 "--profile",
                                 installation.default_profile(),
                                 "--output",
                                 typed_path(flags.text("--output", "example-output"), "--output")};
  std::ranges::copy(flags.unknown(), std::back_inserter(words));
  std::vector<char*> command(words.size() + 1);
  std::ranges::transform(words, command.begin(), [](std::string& word) { return word.data(); });
  // The campaign gets an empty home, and should still share the user's cache.
  ::setenv("OPSMITH_CACHE", sandbox::cache_root().c_str(), 1);
  ::execv(command[0], command.data());
  base::throw_errno("run", words[0]);
}

}  // namespace opsmith::daemon
