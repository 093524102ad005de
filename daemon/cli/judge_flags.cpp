#include "daemon/cli/judge_flags.hpp"

#include "sandbox/emulator/backend.hpp"
#include "sandbox/judge/cache.hpp"

namespace opsmith::daemon {
namespace {

bool has_ascend_device() {
  std::error_code no_dev;
  for (const fs::directory_entry& node : fs::directory_iterator("/dev", no_dev)) {
    if (node.path().filename().native().starts_with("davinci")) return true;
  }
  return false;
}

}  // namespace

void JudgeFlags::declare(Flags& flags) {
  flags.value("--backend", "NAME", "auto or emulator");
  flags.value("--eval-timeout", "SECONDS", "Time for one run of a candidate's cases (600)");
  flags.value("--sandbox", "NAME", "auto or bwrap");
  flags.value("--python", "PATH", "A Python that has PyTorch (OPSMITH_PYTHON, else python3)");
}

JudgeFlags JudgeFlags::read(const Flags& flags) {
  flags.choice("--sandbox", {"auto", "bwrap"});
  const bool automatic = flags.choice("--backend", {"auto", "emulator"}) == "auto";
  if (automatic && has_ascend_device()) {
    throw base::Error(
        "--backend auto: this machine has an Ascend device, which this version cannot use; give --backend emulator");
  }
  return {.backend = "emulator",
          .backend_notice = fmt::format("Backend: emulator{}. Kernels run on the CPU, and no speed is measured.",
                                        automatic ? ", because this machine has no Ascend device" : ""),
          .python = flags.text("--python"),
          .run_time_limit = std::chrono::seconds(flags.number("--eval-timeout", 600, 1, 10'000'000))};
}

sandbox::Workshop JudgeFlags::open_workshop(std::vector<fs::path> secrets) const {
  const auto installation = sandbox::Installation::locate();
  const fs::path cache = sandbox::cache_root();
  secrets.push_back(cache);
  return {installation, cache, sandbox::Python::find(python, installation),
          sandbox::make_bubblewrap_jail(installation.keeper(), secrets)};
}

std::unique_ptr<sandbox::Backend> JudgeFlags::open_backend(const sandbox::Workshop& workshop) const {
  return sandbox::make_emulator_backend(workshop);
}

}  // namespace opsmith::daemon
