#include "sandbox/emulator/backend.hpp"

#include "base/error.hpp"
#include "sandbox/emulator/builder.hpp"
#include "sandbox/emulator/chips.hpp"

namespace opsmith::sandbox {
namespace {

class EmulatorBackend : public Backend {
 public:
  EmulatorBackend(const ExecutionContext& execution, const emulator::Chip& chip, fs::path locks)
      : execution_(execution), chip_(chip), locks_(std::move(locks)), builder_(execution) {}

  std::string name() const override { return "emulator"; }
  std::string soc() const override { return std::string(chip_.name); }

  void prepare(const std::stop_token& stop) override { builder_.toolchain().device_module_folder(stop); }

  void build(const Candidate& candidate, const fs::path& tree, const std::stop_token& stop) override {
    builder_.build(*this, candidate, tree, stop);
  }

  Outcome run_worker(int device, const std::string& worker, const std::vector<std::string>& arguments, Access access,
                     std::chrono::seconds time_limit, const std::stop_token& stop) override {
    const fs::path emulator = execution_.installation.emulator();
    std::vector<fs::path> packages;
    if (device >= 0) packages = {emulator / "python", builder_.toolchain().device_module_folder(stop)};
    Command command = execution_.python.worker(worker, arguments, packages);
    command.environment["ASCEND_HOME_PATH"] = emulator;
    command.environment[emulator::chip_variable] = chip_.name;
    command.environment["OPSMITH_EMULATOR_CUBE_CORES"] = std::to_string(chip_.cube_cores);
    command.environment["OPSMITH_EMULATOR_THREADS"] = std::to_string(base::usable_cores());  // A jail sees no cgroup.
    command.environment["OPSMITH_CLANG"] = builder_.toolchain().compiler();
    access.readable.insert(access.readable.end(), packages.begin(), packages.end());
    access.readable.insert(access.readable.end(),
                           {emulator, builder_.toolchain().compiler().parent_path().parent_path()});
    return device >= 0 ? execution_.run(command, std::move(access), time_limit, stop)
                       : execution_.run_on_a_core(command, access, time_limit, stop);
  }

  std::shared_ptr<void> reserve(int device, const std::stop_token& stop) override {
    if (locks_.empty()) return nullptr;
    return std::make_shared<base::FileLock>(
        execution_.lock_device(locks_ / fmt::format("emulated-{}.lock", device), device, stop));
  }

  fs::path headers() const override { return execution_.installation.emulator() / "include"; }

 private:
  const ExecutionContext& execution_;
  const emulator::Chip& chip_;
  fs::path locks_;
  EmulatorBuilder builder_;
};

}  // namespace

std::unique_ptr<Backend> make_emulator_backend(const ExecutionContext& execution, const std::string& soc,
                                               const fs::path& locks) {
  const emulator::Chip* chip = soc.empty() ? &emulator::chips.front() : emulator::find_chip(soc);
  if (chip == nullptr) {
    std::string names;
    for (const emulator::Chip& known : emulator::chips) names.append(" ").append(known.name);
    throw base::Error("the emulator does not know the chip {}; --soc takes one of:{}", soc, names);
  }
  return std::make_unique<EmulatorBackend>(execution, *chip, locks);
}

}  // namespace opsmith::sandbox
