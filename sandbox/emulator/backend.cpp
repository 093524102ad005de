#include "sandbox/emulator/backend.hpp"

#include "sandbox/emulator/toolchain.hpp"
#include "sandbox/judge/layout.hpp"

namespace opsmith::sandbox {
namespace {

class EmulatorBackend : public Backend {
 public:
  explicit EmulatorBackend(const Workshop& workshop) : workshop_(workshop), toolchain_(workshop) {}

  std::string name() const override { return "emulator"; }

  void build(const Candidate& candidate, const fs::path& tree, const std::stop_token& stop) override {
    const Layout layout = read_layout(candidate);
    std::vector<Cache::Entry> objects;
    objects.reserve(layout.kernels.size() + 1);
    // Kernels first: they are quicker, and likelier to fail.
    for (const std::string& kernel : layout.kernels) {
      objects.push_back(toolchain_.compile_kernel(files_of_unit(candidate, kernel), kernel, stop));
    }
    objects.push_back(
        toolchain_.compile_binding(files_of_unit(candidate, layout.hosts.at(0)), layout.hosts.at(0), stop));
    const Cache::Entry linked = toolchain_.link(objects, stop);

    write_candidate(candidate, tree);
    fs::create_directory(tree / "kernel" / "build");
    fs::copy_file(linked.path / "module.so",
                  tree / "kernel" / "build" / (layout.module + toolchain_.module_suffix(stop)));
  }

  Outcome run_worker(int /*device*/, const std::string& worker, const std::vector<std::string>& arguments,
                     Access access, std::chrono::seconds time_limit, const std::stop_token& stop) override {
    const fs::path emulator = workshop_.installation.emulator();
    const fs::path device_module = toolchain_.device_module_folder(stop);
    access.readable.insert(access.readable.end(), {emulator, device_module});
    return workshop_.run(workshop_.python.worker(worker, arguments, {emulator / "python", device_module}),
                         std::move(access), time_limit, stop);
  }

  fs::path headers() const override { return workshop_.installation.emulator() / "include"; }

 private:
  const Workshop& workshop_;
  EmulatorToolchain toolchain_;
};

}  // namespace

std::unique_ptr<Backend> make_emulator_backend(const Workshop& workshop) {
  return std::make_unique<EmulatorBackend>(workshop);
}

}  // namespace opsmith::sandbox
