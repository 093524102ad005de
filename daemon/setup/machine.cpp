#include "daemon/setup/machine.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "daemon/setup/backends.hpp"
#include "sandbox/emulator/backend.hpp"
#include "sandbox/emulator/chips.hpp"

namespace opsmith::daemon {
namespace {

sandbox::ExecutionContext execution_without_jail(const JudgeOptions& options) {
  const auto installation = sandbox::Installation::locate();
  return {installation, sandbox::cache_root(), sandbox::Python::find(options.python, installation), nullptr,
          options.on_wait};
}

void require_protection(const sandbox::Jail& jail) {
  if (jail.protects_files()) return;
  throw base::Error("{}; give --sandbox process to take it all the same", jail.weaknesses().at(0));
}

}  // namespace

Machine::Machine(const JudgeOptions& options, const Site& site) : execution_(execution_without_jail(options)) {
  const BackendType& type = find_backend(options.backend);
  if (type.uses_cards) toolkit_ = sandbox::Toolkit::find();
  execution_.shrinks_sizes = !type.uses_cards && !options.keeps_full_sizes;
  choose_jail(options, site);

  if (!site.store.empty()) workplace_ = execution_.jail->workplace(site.store);
  const fs::path scratch = site.store.empty() ? scratch_.emplace(execution_.cache / "scratch").path()
                                              : workplace_ / site.scratch.lexically_relative(site.store);
  if (!options.soc.empty()) health_.soc = options.soc;
  backend_ = type.make({execution_, toolkit_, toolkit_ ? health_.soc : options.soc, site.device_locks});
  if (site.has_cluster)
    backend_ = std::make_unique<RemoteBackend>(std::move(backend_), setup_for_workers(options, site));
  if (toolkit_ && (options.settings.precheck || options.settings.checks == sandbox::Checks::thorough)) {
    emulator_ =
        sandbox::make_emulator_backend(execution_, emulator::find_chip(health_.soc) != nullptr ? health_.soc : "");
    emulator_judge_.emplace(execution_, *emulator_, scratch, options.settings);
  }
  judge_.emplace(execution_, *backend_, scratch, options.settings, emulator_judge_ ? &*emulator_judge_ : nullptr);
}

messages::WorkerSetup Machine::setup_for_workers(const JudgeOptions& options, const Site& site) const {
  return {.backend = options.backend,
          .fell_to_the_emulator = options.fell_to_the_emulator,
          .sandbox = execution_.jail->name(),
          .sandbox_was_named = options.sandbox != "auto",
          .python = execution_.python.executable(),
          .soc = options.soc,
          .secrets = site.secrets,
          .references = site.references,
          .store = site.store,
          .scratch = site.scratch};
}

std::unique_ptr<Machine> Machine::for_worker(const messages::WorkerSetup& setup) {
  if (setup.fell_to_the_emulator && !sandbox::find_cards().empty()) {
    throw base::Error(
        "there are real cards, but the daemon's machine has no CANN toolkit to build for them; install it there, or "
        "give --backend emulator");
  }
  auto machine = std::make_unique<Machine>(
      JudgeOptions{.backend = setup.backend, .sandbox = setup.sandbox, .python = setup.python, .soc = setup.soc},
      Site{.secrets = setup.secrets, .store = setup.store, .scratch = setup.scratch, .references = setup.references});
  if (!setup.sandbox_was_named) require_protection(*machine->execution().jail);
  return machine;
}

std::vector<std::string> Machine::warnings() const {
  std::vector<std::string> warnings = execution_.jail->weaknesses();
  for (std::string& warning : warnings) warning.insert(0, "not protected: ");
  return warnings;
}

sandbox::CardHealth Machine::examine(const sandbox::Card& card, const std::stop_token& stop) const {
  return sandbox::CardAccess(execution_, toolkit_.value()).examine(card, stop);
}

// Bubblewrap may start and still be unable to reach a card, so each kind is tried on the real work.
void Machine::choose_jail(const JudgeOptions& options, const Site& site) {
  sandbox::JailSite jail_site{execution_.installation.keeper(), site.secrets, {execution_.cache}, site.references};
  if (!site.store.empty()) jail_site.own_folders.push_back(site.store);

  std::vector<std::string> refusals;
  for (const auto& [name, make] :
       {std::pair{"bwrap", &sandbox::make_bubblewrap_jail}, {"process", &sandbox::make_process_jail}}) {
    if (options.sandbox != "auto" && options.sandbox != name) continue;
    try {
      execution_.jail = make(jail_site);
      if (options.sandbox == "auto") require_protection(*execution_.jail);
      stage_software();
      const sandbox::Outcome python =
          execution_.run({{execution_.python.executable(), "-c", ""}, execution_.python.environment()}, {},
                         std::chrono::seconds(60), {});
      if (!python.succeeded())
        throw base::Error("Python {} in it: {}", python.describe_end(), base::headline(python.output));
      if (toolkit_ && !site.devices.empty()) require_a_working_card(site.devices);
      sandbox_choice_ = fmt::format("{}{}", name, refusals.empty() ? "" : ", because " + refusals[0]);
      if (const fs::path staging = execution_.jail->staging_folder(); !staging.empty())
        sandbox_choice_ += fmt::format("; what lies in closed folders reaches it by way of {}", staging.native());
      return;
    } catch (const base::Error& failure) {
      refusals.push_back(fmt::format("{} does not work here ({})", name, failure.what()));
    }
  }
  throw base::Error("--sandbox {}: {}; {}", options.sandbox, base::join(refusals, ", and "),
                    options.sandbox == "bwrap" ? "try --sandbox process" : "mend that, and check with opsmith doctor");
}

void Machine::stage_software() {
  const sandbox::Jail& jail = *execution_.jail;
  sandbox::Installation& own = execution_.installation;
  std::vector<fs::path> software = execution_.python.folders();
  if (toolkit_) software.insert(software.end(), toolkit_->folders.begin(), toolkit_->folders.end());
  software.insert(software.end(), {own.program, own.resources});
  jail.stage(software, sandbox::Staged::software);
  own = {jail.inside(own.program), jail.inside(own.resources)};
  if (toolkit_) toolkit_->root = jail.inside(toolkit_->root);  // Its paths go into build files too.

  // What is built against the copies names them, and is of no use to a jail that has the originals.
  const bool has_copies =
      std::ranges::any_of(software, [&](const fs::path& path) { return jail.inside(path) != path; });
  const fs::path cache = jail.workplace(execution_.cache);
  execution_.cache = has_copies && cache == execution_.cache ? cache / "staged" : cache;
  fs::create_directories(execution_.cache);
}

void Machine::require_a_working_card(const std::vector<int>& devices) {
  const std::vector<sandbox::Card> cards = sandbox::find_cards();
  for (const int device : devices) {
    health_ = examine(cards.at(device), {});
    if (!health_.health_problem) return;
  }
  throw base::Error("on NPU {}, {}", devices.back(), *health_.health_problem);
}

}  // namespace opsmith::daemon
