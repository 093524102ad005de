#include "sandbox/cann/builder.hpp"

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "sandbox/judge/build_steps.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::sandbox {
namespace {

constexpr const char* kProduct = "product.so";

// Ours, and never the candidate's own: that could download, install, or link something prebuilt.
constexpr std::string_view kCMakeLists = R"(cmake_minimum_required(VERSION 3.16)
project(candidate)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include({{ascendc_cmake}})

ascendc_library(kernels STATIC {{kernels}})
ascendc_include_directories(kernels PRIVATE {{includes}})

add_library(product SHARED {{hosts}})
target_include_directories(product PRIVATE {{includes}})
set_property(TARGET product PROPERTY CXX_STANDARD)  # PyTorch's flags name it
target_compile_options(product PRIVATE -w {{compile}})
target_link_libraries(product PRIVATE kernels {{link}})
set_target_properties(product PROPERTIES PREFIX "" LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY ${CMAKE_SOURCE_DIR})
)";

/// Each word as one quoted CMake argument, whatever it holds.
std::string cmake_arguments(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) {
    text += " \"";
    for (const char letter : word)
      text += base::contains("\\\"$;", {&letter, 1}) ? std::string{'\\', letter} : std::string{letter};
    text += '"';
  }
  return text;
}

std::vector<std::string> under(const fs::path& folder, const std::vector<std::string>& names,
                               const std::string& prefix = "") {
  std::vector<std::string> paths;
  paths.reserve(names.size());
  for (const std::string& name : names) paths.push_back(prefix + (folder / name).native());
  return paths;
}

}  // namespace

CannBuilder::CannBuilder(const Workshop& workshop, const Toolkit& toolkit, std::string soc)
    : workshop_(workshop),
      toolkit_(toolkit),
      soc_(std::move(soc)),
      identity_(base::digest({toolkit.identity, soc_, workshop.python.identity(), kCMakeLists,
                              digest_of_sources(workshop.installation.worker())})),
      cache_(workshop.cache / "cann", 4 * base::kGiB) {}

void CannBuilder::prepare(const std::stop_token& stop) const {
  for (const char* tool : {"cmake", "make", "g++"}) toolkit_.program(tool);
  torch_flags(stop);
}

void CannBuilder::build(const Candidate& candidate, const Layout& layout, const fs::path& tree,
                        const std::stop_token& stop) const {
  if (layout.kind == LayoutKind::operator_project) {
    throw Rejection(Status::unsupported,
                    "an operator project (OP_ADD) is built only for the emulator; on a card, launch the kernel from "
                    "its binding with <<<>>>");
  }
  const TorchFlags torch = torch_flags(stop);
  // A binding takes half a minute and rarely changes. The other layouts' hosts need what the kernels' build generates.
  std::optional<Cache::Entry> binding;
  if (layout.kind == LayoutKind::pybind) binding.emplace(compile_binding(candidate, layout, torch, stop));

  Candidate compiled = candidate;
  std::erase_if(compiled, [](const auto& file) { return file.first.ends_with(".py"); });
  const Cache::Entry product = cached("product", compiled, stop, [&](const fs::path& folder) {
    if (layout.kind == LayoutKind::asc) {
      const Flags command{toolkit_.bisheng(),
                          layout.kernels.at(0),
                          "-o",
                          kProduct,
                          "-shared",
                          "-fPIC",
                          "-O2",
                          "-w",
                          "--npu-arch=" + architecture_of(soc_)};
      reject_unless_built(
          run(command + under("", layout.include_folders, "-I") + torch.compile + torch.link, folder, stop), "bisheng",
          folder);
    } else {
      if (binding) fs::copy_file(binding->path / "binding.o", folder / "binding.o");
      build_with_cmake(layout, torch, under(folder, binding ? Flags{"binding.o"} : layout.hosts), folder, stop);
    }
  });
  const std::string name = binding ? "kernel/build/" + layout.module + torch.suffix : kLibraryFile;
  base::write_file(tree / name, base::read_all(base::open_beneath(product.path, kProduct), kProduct, base::kGiB));
}

CannBuilder::TorchFlags CannBuilder::torch_flags(const std::stop_token& stop) const {
  const Cache::Entry entry = cached("flags", {}, stop, [&](const fs::path& folder) {
    const Outcome outcome =
        run(workshop_.python.worker("build_flags", {folder / "flags.json", "--torch-npu"}).arguments, folder, stop);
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

Cache::Entry CannBuilder::compile_binding(const Candidate& candidate, const Layout& layout, const TorchFlags& torch,
                                          const std::stop_token& stop) const {
  const std::string& source = layout.hosts.at(0);
  const Flags includes = under("", layout.include_folders, "-I");
  return cached("binding" + base::join(includes, " "), files_of_unit(candidate, source), stop,
                [&](const fs::path& folder) {
                  const Flags command{host_compiler(), "-fPIC", "-w", "-c", source, "-o", "binding.o"};
                  reject_unless_built(run(command + includes + torch.compile, folder, stop), source, folder);
                });
}

void CannBuilder::build_with_cmake(const Layout& layout, const TorchFlags& torch, const Flags& hosts,
                                   const fs::path& folder, const std::stop_token& stop) const {
  const Flags includes = under(folder, layout.include_folders) +
                         under(toolkit_.root, {"include", "include/experiment/runtime", "include/experiment/msprof"});
  base::write_file(folder / "CMakeLists.txt",
                   base::fill_template(kCMakeLists, {{"ascendc_cmake", cmake_arguments({toolkit_.ascendc_cmake()})},
                                                     {"kernels", cmake_arguments(under(folder, layout.kernels))},
                                                     {"includes", cmake_arguments(includes)},
                                                     {"hosts", cmake_arguments(hosts)},
                                                     {"compile", cmake_arguments(torch.compile)},
                                                     {"link", cmake_arguments(torch.link)}}));
  const fs::path cmake = toolkit_.program("cmake");
  // Debug is the one build type that published candidates of both layouts are known to build with.
  const Outcome configured = run(
      {cmake, "-S", ".", "-B", "build", "-DSOC_VERSION=" + soc_, "-DASCEND_CANN_PACKAGE_PATH=" + toolkit_.root.native(),
       "-DRUN_MODE=npu", "-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_CXX_COMPILER=" + host_compiler().native()},
      folder, stop);
  // No code of the candidate's has been read yet.
  if (!configured.succeeded())
    throw base::Error("CMake cannot set up a build with this toolkit:\n{}",
                      base::clip(configured.output, 3 * base::kKiB));
  reject_unless_built(run({cmake, "--build", "build"}, folder, stop), "the kernels", folder);
  base::remove_tree(folder / "build");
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
  Environment environment = workshop_.python.environment();
  // The toolkit's build scripts call python3, and need the user's packages.
  environment["PATH"] = workshop_.python.executable().parent_path();
  Access access{.readable = toolkit_.folders, .writable = {folder}};
  for (const fs::path& tool : {fs::path(arguments.at(0)), host_compiler()}) {
    access.readable.insert(access.readable.end(), {tool, fs::canonical(tool)});
    // Not its whole prefix, which may be a home folder.
    for (const char* part : {"bin", "include", "lib", "lib64", "libexec", "share"}) {
      const fs::path beside = fs::canonical(tool).parent_path().parent_path() / part;
      if (fs::is_directory(beside) && !beside.native().ends_with("/.local/share")) access.readable.push_back(beside);
    }
  }
  workshop_.jail->stage(access.readable, Staged::for_this_run);  // CMake remembers its tools' paths.
  return workshop_.run_on_a_core({arguments, toolkit_.added_to(environment), folder}, access, kBuildTimeLimit, stop);
}

fs::path CannBuilder::host_compiler() const {
  return toolkit_.program("g++");
}

}  // namespace opsmith::sandbox
