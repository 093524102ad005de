#include "sandbox/emulator/builder.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "sandbox/emulator/launch_stubs.hpp"
#include "sandbox/judge/rtc_build.hpp"

namespace opsmith::sandbox {
namespace {

constexpr const char* kGeneratedHeaders = "kernel/build/include";

EmulatorToolchain::Unit unit_of(const Candidate& sources, const Layout& layout, const std::string& source) {
  EmulatorToolchain::Unit unit{source, files_of_unit(sources, source), layout.include_folders};
  unit.include_folders.emplace_back(kGeneratedHeaders);
  return unit;
}

}  // namespace

void EmulatorBuilder::build(Backend& backend, const Candidate& candidate, const fs::path& tree,
                            const std::stop_token& stop) {
  const Layout layout = read_layout(candidate);
  if (layout.kind == LayoutKind::rtc) return build_rtc(backend, candidate, tree, stop);
  const Candidate sources = with_launch_stubs(candidate, layout, stop);
  std::vector<Cache::Entry> objects;
  objects.reserve(layout.kernels.size() + layout.hosts.size());
  // Kernels first: they are quicker, and likelier to fail.
  for (const std::string& kernel : layout.kernels) {
    const EmulatorToolchain::Unit unit = unit_of(sources, layout, kernel);
    objects.push_back(layout.kind == LayoutKind::asc ? toolchain_.compile_host(unit, stop)
                                                     : toolchain_.compile_kernel(unit, stop));
  }
  for (const std::string& host : layout.hosts) {
    objects.push_back(toolchain_.compile_host(unit_of(sources, layout, host), stop));
  }
  const Cache::Entry linked = toolchain_.link(objects, stop);

  write_candidate(candidate, tree);
  fs::path product = tree / kLibraryFile;
  if (layout.kind == LayoutKind::pybind) product.replace_filename(layout.module + toolchain_.module_suffix(stop));
  fs::create_directory(product.parent_path());
  fs::copy_file(linked.path / "module.so", product);
}

Candidate EmulatorBuilder::with_launch_stubs(Candidate sources, const Layout& layout,
                                             const std::stop_token& stop) const {
  const auto names_a_stub = [](const auto& file) { return base::contains(file.second, "aclrtlaunch_"); };
  if (layout.kind == LayoutKind::asc || std::ranges::none_of(sources, names_a_stub)) return sources;
  for (const std::string& source : layout.kernels) {
    for (const KernelDefinition& kernel : toolchain_.list_kernels(unit_of(sources, layout, source), stop)) {
      sources[source] += launch_stub(kernel);
      sources[fs::path(kGeneratedHeaders) / launch_header_name(kernel)] = launch_header(kernel);
    }
  }
  return sources;
}

}  // namespace opsmith::sandbox
