#include "sandbox/cann/builder.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "sandbox/candidates/build_steps.hpp"
#include "sandbox/candidates/compile_errors.hpp"
#include "sandbox/cann/build_jail.hpp"
#include "sandbox/cann/cmake_lists.hpp"
#include "sandbox/cann/operator_package.hpp"

namespace opsmith::sandbox {
namespace {

constexpr const char* kProduct = "product.so";
constexpr const char* kHelper = "pytorch_npu_helper.hpp";

std::vector<std::string> under(const fs::path& folder, const std::vector<std::string>& names,
                               const std::string& prefix = "") {
  std::vector<std::string> paths;
  paths.reserve(names.size());
  for (const std::string& name : names) paths.push_back(prefix + (folder / name).native());
  return paths;
}

std::optional<fs::path> find_installed(const Python& python, const char* file) {
  for (const fs::path& folder : python.folders()) {
    if (std::error_code absent; fs::exists(folder / file, absent)) return folder / file;
  }
  return std::nullopt;
}

/// Products are built against its headers, and it is upgraded apart from PyTorch.
std::string torch_npu_version(const Python& python) {
  const auto file = find_installed(python, "torch_npu/version.py");
  return file ? base::read_file(*file) : "";
}

Candidate without_python(Candidate files) {
  std::erase_if(files, [](const auto& file) { return file.first.ends_with(".py"); });
  return files;
}

/// Those headers exist only once the kernels are built.
bool includes_launch_headers(const Candidate& unit) {
  return std::ranges::any_of(unit, [](const auto& file) { return base::contains(file.second, "aclrtlaunch_"); });
}

void copy_product(const Cache::Entry& built, const fs::path& to) {
  base::write_file(to, base::read_all(base::open_beneath(built.path, kProduct), kProduct, base::kGiB));
}

}  // namespace

CannBuilder::CannBuilder(const ExecutionContext& execution, const Toolkit& toolkit, std::string soc)
    : execution_(execution),
      toolkit_(toolkit),
      soc_(std::move(soc)),
      sources_(execution.installation.resources / "cann"),
      identity_(base::digest({toolkit.identity, soc_, execution.python.identity(), torch_npu_version(execution.python),
                              cmake_lists(DirectLaunchProject()), cmake_lists(OperatorPackageProject()),
                              digest_of_sources(sources_),
                              base::read_file(execution.installation.worker() / "build_flags.py")})),
      cache_(execution.cache / "cann", 4 * base::kGiB) {}

void CannBuilder::prepare(const std::stop_token& stop) const {
  for (const char* tool : {"cmake", "make", "g++"}) toolkit_.program(tool);
  build_queue_holder(stop);
}

void CannBuilder::build(const Candidate& candidate, const Layout& layout, const fs::path& tree,
                        const std::stop_token& stop) const {
  const TorchFlags torch = torch_flags(stop);
  const Candidate compiled = without_python(candidate);
  const Cache::Entry product = layout.kind == LayoutKind::operator_project
                                   ? build_operator_project(compiled, layout, torch, tree, stop)
                               : layout.kind == LayoutKind::asc ? build_asc(compiled, layout, torch, stop)
                                                                : build_with_cmake(compiled, layout, torch, stop);
  copy_product(product, tree / (layout.module.empty() ? kLibraryFile : "kernel/build/" + layout.module + torch.suffix));
}

void CannBuilder::add_queue_holder(const fs::path& tree, const std::stop_token& stop) const {
  copy_product(build_queue_holder(stop), tree / ".opsmith/hold_queue.so");
}

void CannBuilder::add_triton_launcher(const fs::path& tree, const std::stop_token& stop) const {
  const auto driver = find_installed(execution_.python, "triton/backends/ascend/driver.py");
  if (!driver) return;
  const std::string step =
      fmt::format("{} {} {}", driver->native(), fs::last_write_time(*driver).time_since_epoch().count(),
                  fs::last_write_time(host_compiler()).time_since_epoch().count());
  const Cache::Entry built = cached(step, {}, stop, [&](const fs::path& folder) {
    const Outcome outcome = run(execution_.python.worker("triton_kernels.triton_ascend", {}).arguments, folder, stop);
    if (!outcome.succeeded()) {
      throw base::Error(
          "triton-ascend cannot build its launcher; check that it goes with this CANN and torch_npu:\n{}",
          outcome.output.empty() ? "it " + outcome.describe_end() : base::clip(outcome.output, 2 * base::kKiB));
    }
  });
  fs::create_directories(tree / ".opsmith");
  fs::copy(built.path, tree / ".opsmith", fs::copy_options::recursive);
}

Cache::Entry CannBuilder::build_queue_holder(const std::stop_token& stop) const {
  const TorchFlags torch = torch_flags(stop);
  const std::string source = "hold_queue.cpp";
  return cached(source, {{source, base::read_file(sources_ / source)}}, stop, [&](const fs::path& folder) {
    const Flags command{host_compiler(), "-fPIC", "-w", "-shared", source, "-o", kProduct};
    const Outcome outcome = run(command + torch.compile + torch.link, folder, stop);
    if (!outcome.succeeded())
      throw base::Error("cannot build for this torch_npu: {}", base::clip(outcome.output, 2 * base::kKiB));
  });
}

Cache::Entry CannBuilder::build_asc(const Candidate& candidate, const Layout& layout, const TorchFlags& torch,
                                    const std::stop_token& stop) const {
  return cached("product", candidate, stop, [&](const fs::path& folder) {
    // So that bisheng takes the C++ library of the host's compiler, which on older systems is not the one in /usr.
    const fs::path gcc_root = fs::canonical(host_compiler()).parent_path().parent_path();
    const Flags command =
        Flags{toolkit_.bisheng(), layout.kernels.at(0), "--npu-arch=" + architecture_of(soc_), "-o", kProduct} +
        Flags{"-shared", "-fPIC", "-O2", "-w", "--gcc-toolchain=" + gcc_root.native()} +
        under("", layout.include_folders, "-I");
    reject_unless_built(run(command + torch.compile + torch.link, folder, stop), "bisheng", folder);
  });
}

Cache::Entry CannBuilder::build_operator_project(const Candidate& candidate, const Layout& layout,
                                                 const TorchFlags& torch, const fs::path& tree,
                                                 const std::stop_token& stop) const {
  CompileErrors errors;
  errors.gather([&] {
    const Cache::Entry package = cached("package", candidate, stop, [&](const fs::path& folder) {
      build_operator_package(execution_, toolkit_, soc_, candidate, layout, folder, stop);
    });
    install_operator_package(package.path, tree);
  });

  Candidate unit = files_of_unit(candidate, layout.hosts.at(0));
  std::erase_if(unit, [](const auto& file) { return fs::path(file.first).filename() == kHelper; });
  unit[fs::path("kernel") / kHelper] = base::read_file(sources_ / kHelper);
  const Flags more = Flags{"-DTORCH_EXTENSION_NAME=" + layout.module, "-shared", "-lnnopbase"} + torch.link;
  std::optional<Cache::Entry> binding;
  errors.gather([&] { binding.emplace(compile_binding(unit, layout, torch.compile + more, stop)); });
  errors.reject_if_any();
  return std::move(*binding);
}

CannBuilder::TorchFlags CannBuilder::torch_flags(const std::stop_token& stop) const {
  const Cache::Entry entry = cached("flags", {}, stop, [&](const fs::path& folder) {
    const Outcome outcome =
        run(execution_.python.worker("build_flags", {folder / "flags.json", "--torch-npu"}).arguments, folder, stop);
    if (!outcome.succeeded())
      throw base::Error("cannot build for this PyTorch: {}", base::clip(outcome.output, 2 * base::kKiB));
  });
  const Json found = base::parse_json(base::read_file(entry.path / "flags.json"), "PyTorch's build flags");
  Flags link = found.at("link").get<Flags>() + under(toolkit_.root, {"lib64"}, "-L");
  // Only hosts that work out a tiling need the last three, and not every version has them all.
  for (const std::string name : {"ascendcl", "tiling_api", "register", "platform"}) {
    const fs::path stem = toolkit_.root / "lib64" / ("lib" + name);
    if (fs::exists(stem.native() + ".so") || fs::exists(stem.native() + ".a")) link.push_back("-l" + name);
  }
  return {found.at("compile").get<Flags>() + under(toolkit_.root, {"include"}, "-isystem"), link + Flags{"-lm", "-ldl"},
          found.at("suffix")};
}

Cache::Entry CannBuilder::compile_binding(const Candidate& unit, const Layout& layout, const Flags& flags,
                                          const std::stop_token& stop) const {
  const std::string& source = layout.hosts.at(0);
  const Flags command =
      Flags{host_compiler(), "-fPIC", "-w", source, "-o", kProduct} + under("", layout.include_folders, "-I") + flags;
  return cached(base::join(command, " "), unit, stop,
                [&](const fs::path& folder) { reject_unless_built(run(command, folder, stop), source, folder); });
}

Cache::Entry CannBuilder::build_with_cmake(const Candidate& candidate, const Layout& layout, const TorchFlags& torch,
                                           const std::stop_token& stop) const {
  // A binding takes half a minute and rarely changes, so it is compiled and cached by itself where it can be.
  std::optional<Cache::Entry> binding;
  CompileErrors errors;
  if (layout.kind == LayoutKind::pybind) {
    const Candidate unit = files_of_unit(candidate, layout.hosts.at(0));
    if (!includes_launch_headers(unit))
      errors.gather([&] { binding.emplace(compile_binding(unit, layout, torch.compile + Flags{"-c"}, stop)); });
  }
  return cached("product", candidate, stop, [&](const fs::path& folder) {
    if (binding) fs::copy_file(binding->path / kProduct, folder / "binding.o");
    const Flags includes = under(folder, layout.include_folders) +
                           under(toolkit_.root, {"include", "include/experiment/runtime", "include/experiment/msprof"});
    const DirectLaunchProject project{.ascendc_cmake = toolkit_.ascendc_cmake(),
                                      .kernels = under(folder, layout.kernels),
                                      .hosts = under(folder, binding ? Flags{"binding.o"} : layout.hosts),
                                      .include_folders = includes,
                                      .compile_flags = torch.compile,
                                      .link_flags = torch.link};
    base::write_file(folder / "CMakeLists.txt", cmake_lists(project));
    const fs::path cmake = toolkit_.program("cmake");
    // Debug is the one build type that published candidates of both layouts are known to build with.
    require_configured(run({cmake, "-S", ".", "-B", "build", "-DSOC_VERSION=" + soc_,
                            "-DASCEND_CANN_PACKAGE_PATH=" + toolkit_.root.native(), "-DRUN_MODE=npu",
                            "-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_CXX_COMPILER=" + host_compiler().native()},
                           folder, stop));
    const Flags make{cmake, "--build", "build", "--target", errors.any() ? "kernels" : "all", "--", "--keep-going"};
    errors.gather([&] { reject_unless_built(run(make, folder, stop), "the kernels", folder); });
    errors.reject_if_any();
    base::remove_tree(folder / "build");
  });
}

Cache::Entry CannBuilder::cached(const std::string& step, const Candidate& files, const std::stop_token& stop,
                                 const std::function<void(const fs::path&)>& make) const {
  return cache_.get(base::digest({identity_, step, digest_of(files)}), stop, [&](const fs::path& folder) {
    write_candidate(files, folder);
    make(folder);
    base::remove_tree(folder / "kernel");
  });
}

Outcome CannBuilder::run(const Flags& arguments, const fs::path& folder, const std::stop_token& stop) const {
  return run_build_tool(execution_, toolkit_, arguments, folder, stop);
}

fs::path CannBuilder::host_compiler() const {
  return toolkit_.program("g++");
}

}  // namespace opsmith::sandbox
