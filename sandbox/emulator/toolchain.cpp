#include "sandbox/emulator/toolchain.hpp"

#include <boost/core/demangle.hpp>
#include <set>

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "sandbox/candidates/build_steps.hpp"
#include "sandbox/emulator/launch_rewrite.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::sandbox {
namespace {

using Flags = std::vector<std::string>;

constexpr const char* kDeviceSymbols = "object.o.device";

Flags library_flags(const fs::path& folder, const std::string& name) {
  return {"-L" + folder.native(), "-l" + name, "-Xlinker", "-rpath=" + folder.native()};
}

fs::path find_clang() {
  Flags names;
  for (const std::string& folder : base::split(base::environment_variable("PATH") + ":/usr/bin", ':')) {
    names.push_back(fs::path(folder) / "clang++");
  }
  for (int version = 30; version >= 12; --version) names.push_back(fmt::format("clang++-{}", version));
  for (const std::string& name : names) {
    const auto found = base::find_program(name);
    // A link to ccache would find neither its compiler nor its cache in a jail.
    if (found && fs::canonical(*found).filename().native().starts_with("clang")) return fs::canonical(*found);
  }
  throw base::Error("the emulator compiles with clang++, which is not on PATH; install the clang package");
}

fs::path stage_clang(const Jail& jail) {
  const fs::path clang = find_clang();
  jail.stage({clang.parent_path().parent_path()}, Staged::software);
  return jail.inside(clang);
}

void require_support(const Outcome& outcome, const char* step) {
  if (outcome.succeeded()) return;
  const std::string& log = outcome.output;
  const size_t first_error = base::contains(log, "error:") ? log.rfind('\n', log.find("error:")) + 1 : 0;
  throw base::Error("cannot build the emulator's support for this PyTorch: {} {}\n{}", step, outcome.describe_end(),
                    base::clip(log.substr(first_error), base::kKiB));
}

// clang refuses a precompiled header once a system's has changed. A package's update renames files into these folders.
std::string system_headers_stamp() {
  std::error_code absent;
  fs::file_time_type latest = fs::last_write_time("/usr/include", absent);
  for (const char* parent : {"/usr/include", "/usr/include/c++"}) {
    for (const fs::directory_entry& entry : fs::directory_iterator(parent, absent))
      latest = std::max(latest, entry.last_write_time(absent));
  }
  return std::to_string(latest.time_since_epoch().count());
}

// Device and host code are linked together here, so a host function could stand in for a missing device function.
void reject_undefined_device_functions(const std::vector<Cache::Entry>& objects) {
  std::set<std::string> lines;
  for (const Cache::Entry& object : objects) {
    if (!fs::exists(object.path / kDeviceSymbols)) continue;
    for (std::string& line : base::split(base::read_file(object.path / kDeviceSymbols), '\n'))
      lines.insert(std::move(line));
  }
  for (const std::string& line : lines) {
    if (!line.starts_with('U') || lines.contains('D' + line.substr(1))) continue;
    throw Rejection(
        Status::compile_error,
        fmt::format("error: undefined symbol: {}. It is declared __aicore__, but no kernel's source defines it so; "
                    "a kernel cannot call host code",
                    boost::core::demangle(line.c_str() + 1)));
  }
}

}  // namespace

EmulatorToolchain::EmulatorToolchain(const ExecutionContext& execution)
    : execution_(execution),
      emulator_(execution.installation.emulator()),
      clang_(stage_clang(*execution.jail)),
      compiler_identity_(base::digest({clang_.native(), execution.python.identity(),
                                       std::to_string(fs::last_write_time(clang_).time_since_epoch().count())})),
      identity_(base::digest({compiler_identity_, digest_of_sources(emulator_)})),
      support_cache_(execution.cache / "pytorch", 2 * base::kGiB),
      object_cache_(execution.cache / "objects", 2 * base::kGiB) {}

std::vector<KernelDefinition> EmulatorToolchain::list_kernels(const Unit& unit, const std::stop_token& stop) const {
  return find_kernels(base::read_file(compile(Driver::explaining, unit, preprocess_flags, {}, stop).path / "object.o"));
}

Cache::Entry EmulatorToolchain::compile_kernel(const Unit& unit, Sharing sharing, const std::stop_token& stop) {
  Cache::Entry shared =
      compile(Driver::device, unit, {"-O2", "-fno-strict-aliasing", "-fvisibility-inlines-hidden"}, {}, stop);
  if (sharing == Sharing::everything) return shared;
  const char* const hiding = sharing == Sharing::nothing ? "--keep-global-symbol=none" : "--localize-hidden";
  return object_cache_.get(base::digest({hiding, shared.path.native()}), stop, [&](const fs::path& folder) {
    const auto objcopy = base::find_program("objcopy");
    if (!objcopy) throw base::Error("a build of several kernels needs objcopy; install the binutils package");
    const Flags command{*objcopy, "--remove-section=.group", hiding, shared.path / "object.o", "object.o"};
    reject_unless_built(run(command, folder, {shared.path, *objcopy}, stop), unit.source, folder);
    fs::copy_file(shared.path / kDeviceSymbols, folder / kDeviceSymbols);
  });
}

Cache::Entry EmulatorToolchain::compile_host(const Unit& unit, bool has_kernels, const std::stop_token& stop) {
  const TorchSupport& support = torch(stop);
  return compile(has_kernels ? Driver::device : Driver::host, unit, support.compile, {support.precompiled.path}, stop);
}

Cache::Entry EmulatorToolchain::compile_operator_host(const Unit& unit, const std::stop_token& stop) {
  return compile(Driver::host, unit, {}, {}, stop);
}

Cache::Entry EmulatorToolchain::describe_operators(const std::vector<Cache::Entry>& hosts,
                                                   const std::stop_token& stop) {
  Flags flags{emulator_ / "project" / "describe.cpp", "-o", "describe"};
  std::vector<fs::path> readable;
  for (const Cache::Entry& host : hosts) {
    flags.push_back(host.path / "object.o");
    readable.push_back(host.path);
  }
  flags = flags + library_flags(emulator_, "opsmith_emulator");
  return object_cache_.get(base::digest({identity_, base::join(flags, "\n")}), stop, [&](const fs::path& folder) {
    reject_unless_built(clang(flags, folder, readable, stop), "the link", emulator_ / "include");
    reject_unless_ran(run({folder / "describe"}, folder, {}, stop), "kernel/op_host", folder);
    fs::remove(folder / "describe");
  });
}

Cache::Entry EmulatorToolchain::link(const std::vector<Cache::Entry>& objects, const std::stop_token& stop) {
  reject_undefined_device_functions(objects);
  Flags flags{"-shared", "-o", "module.so"};
  std::vector<fs::path> readable;
  for (const Cache::Entry& object : objects) {
    flags.push_back(object.path / "object.o");
    readable.push_back(object.path);
  }
  flags = flags + torch(stop).link;
  return object_cache_.get(base::digest({identity_, base::join(flags, "\n")}), stop, [&](const fs::path& folder) {
    reject_unless_built(clang(flags, folder, readable, stop), "the link", emulator_ / "include");
  });
}

Cache::Entry EmulatorToolchain::compile(Driver driver, const Unit& unit, Flags flags,
                                        const std::vector<fs::path>& readable, const std::stop_token& stop) const {
  for (const std::string& folder : unit.include_folders) flags.push_back("-I" + folder);
  for (const std::string& definition : unit.definitions) flags.push_back("-D" + definition);
  flags = flags + Flags{"-w", "-x", "c++", "-c", unit.source, "-o", "object.o"};
  const std::string key = base::digest({identity_, base::join(flags, "\n"), digest_of(unit.files)});
  return object_cache_.get(key, stop, [&](const fs::path& folder) {
    for (const auto& [name, content] : unit.files)
      base::write_file(folder / name, rewrite_launches(content, driver == Driver::host));
    reject_unless_built(clang(flags, folder, readable, stop, driver), unit.source, emulator_ / "include");
    base::remove_tree(folder / "kernel");
  });
}

const EmulatorToolchain::TorchSupport& EmulatorToolchain::torch(const std::stop_token& stop) {
  const auto guard = torch_guard_.take(stop);
  if (!torch_) torch_.emplace(build_torch_support(stop));
  return *torch_;
}

EmulatorToolchain::TorchSupport EmulatorToolchain::build_torch_support(const std::stop_token& stop) const {
  const auto read_flags = [](const fs::path& folder) {
    return base::parse_json(base::read_file(folder / "flags.json"), "PyTorch's build flags");
  };
  const fs::path header = emulator_ / "precompiled.hpp";
  const std::string key =
      base::digest({compiler_identity_, system_headers_stamp(), header.native(), base::read_file(header),
                    base::read_file(execution_.installation.worker() / "build_flags.py")});
  Cache::Entry precompiled = support_cache_.get(key, stop, [&](const fs::path& folder) {
    execution_.report_wait(
        "compiling the emulator's support for this PyTorch; this happens once, and takes about a minute");
    require_support(execution_.run_on_a_core(execution_.python.worker("build_flags", {folder / "flags.json"}),
                                             {.writable = {folder}}, kBuildTimeLimit, stop),
                    "Python");
    const Flags flags = read_flags(folder).at("compile").get<Flags>() + Flags{"-fpch-instantiate-templates",
                                                                              "-Xclang",
                                                                              "-fno-pch-timestamp",
                                                                              "-x",
                                                                              "c++-header",
                                                                              header,
                                                                              "-o",
                                                                              "torch.pch"};
    require_support(clang(flags, folder, {}, stop), "clang");
  });

  const Json found = read_flags(precompiled.path);
  const Flags compile = found.at("compile").get<Flags>() + Flags{"-include-pch", precompiled.path / "torch.pch"};
  const Flags link = found.at("link").get<Flags>() + library_flags(emulator_, "opsmith_emulator") +
                     library_flags(emulator_ / "lib64", "ascendcl");
  const std::string suffix = found.at("suffix");
  Cache::Entry device_module = support_cache_.get(identity_, stop, [&](const fs::path& folder) {
    const Flags flags =
        compile + Flags{"-shared", emulator_ / "torch" / "npu_device.cpp", "-o", "_opsmith_npu" + suffix};
    require_support(clang(flags + link, folder, {precompiled.path}, stop), "clang");
  });
  return {compile, link, suffix, std::move(precompiled), std::move(device_module)};
}

Outcome EmulatorToolchain::clang(const Flags& flags, const fs::path& folder, std::vector<fs::path> readable,
                                 const std::stop_token& stop, Driver driver) const {
  Flags launcher;
  if (driver != Driver::plain) launcher.push_back(emulator_ / "bin" / "kernelc");
  if (driver == Driver::explaining || driver == Driver::host) launcher.emplace_back("--host");
  const Flags common{clang_,
                     "--driver-mode=g++",
                     "-std=c++17",
                     "-fPIC",
                     "-ferror-limit=40",
                     "-ftemplate-backtrace-limit=4",
                     "-fno-color-diagnostics",
                     "-I" + (emulator_ / "include").native()};
  return run(launcher + common + flags, folder, std::move(readable), stop);
}

Outcome EmulatorToolchain::run(const Flags& command, const fs::path& folder, std::vector<fs::path> readable,
                               const std::stop_token& stop) const {
  readable.insert(readable.end(), {emulator_, clang_.parent_path().parent_path()});
  return execution_.run_on_a_core({command, {}, folder}, {.readable = std::move(readable), .writable = {folder}},
                                  kBuildTimeLimit, stop);
}

}  // namespace opsmith::sandbox
