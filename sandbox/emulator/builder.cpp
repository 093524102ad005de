#include "sandbox/emulator/builder.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "sandbox/candidates/compile_errors.hpp"
#include "sandbox/candidates/rtc_build.hpp"
#include "sandbox/emulator/launch_stubs.hpp"
#include "sandbox/emulator/operator_project.hpp"

namespace opsmith::sandbox {
namespace {

using Sharing = EmulatorToolchain::Sharing;

/// It is part of a header's name.
constexpr size_t kLongestKernelName = 200;
constexpr const char* kGeneratedHeaders = "kernel/build/include";
constexpr const char* kVariantSource = "kernel/op_kernel/opsmith_generated.cpp";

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
  CompileErrors errors;
  std::vector<Cache::Entry> objects;
  errors.gather([&] {
    objects = layout.kind == LayoutKind::operator_project ? compile_operators(sources, layout, stop)
                                                          : compile_kernels(sources, layout, stop);
  });
  for (const std::string& host : layout.hosts) {
    EmulatorToolchain::Unit unit = unit_of(sources, layout, host);
    if (layout.kind == LayoutKind::operator_project) {
      unit.definitions = {"TORCH_EXTENSION_NAME=" + layout.module};
      // Projects carry a copy of the helper that calls into the toolkit. The emulator's takes its place.
      std::erase_if(unit.files, [](const auto& file) { return file.first.ends_with("/pytorch_npu_helper.hpp"); });
    }
    errors.gather([&] { objects.push_back(toolchain_.compile_host(unit, false, stop)); });
  }
  errors.reject_if_any();
  const Cache::Entry linked = toolchain_.link(objects, stop);

  write_candidate(candidate, tree);
  fs::path product = tree / kLibraryFile;
  if (!layout.module.empty()) product.replace_filename(layout.module + toolchain_.module_suffix(stop));
  fs::create_directory(product.parent_path());
  fs::copy_file(linked.path / "module.so", product);
}

std::vector<Cache::Entry> EmulatorBuilder::compile_kernels(const Candidate& sources, const Layout& layout,
                                                           const std::stop_token& stop) {
  std::vector<Cache::Entry> objects;
  objects.reserve(layout.kernels.size());
  const Sharing sharing = layout.kernels.size() == 1 ? Sharing::everything : Sharing::no_inline_functions;
  CompileErrors errors;
  for (const std::string& kernel : layout.kernels) {
    const EmulatorToolchain::Unit unit = unit_of(sources, layout, kernel);
    errors.gather([&] {
      objects.push_back(layout.kind == LayoutKind::asc ? toolchain_.compile_host(unit, true, stop)
                                                       : toolchain_.compile_kernel(unit, sharing, stop));
    });
  }
  errors.reject_if_any();
  return objects;
}

std::vector<Cache::Entry> EmulatorBuilder::compile_operators(const Candidate& sources, const Layout& layout,
                                                             const std::stop_token& stop) {
  std::vector<Cache::Entry> objects;
  objects.reserve(layout.operator_hosts.size());
  CompileErrors errors;
  for (const std::string& host : layout.operator_hosts) {
    errors.gather([&] { objects.push_back(toolchain_.compile_operator_host(unit_of(sources, layout, host), stop)); });
  }
  errors.reject_if_any();  // The kernels need what the hosts describe.
  const Cache::Entry described = toolchain_.describe_operators(objects, stop);
  Candidate preludes;
  for (const fs::path& file : fs::directory_iterator(described.path)) {
    // The candidate's code wrote these, so a link among them must not be followed.
    if (file.extension() != ".prelude") continue;
    preludes[file.filename()] =
        base::read_all(base::open_beneath(described.path, file.filename()), file.filename(), base::kMiB);
  }
  const std::vector<KernelVariant> variants = kernel_variants(sources, layout, preludes);
  for (const KernelVariant& variant : variants) {
    EmulatorToolchain::Unit unit = unit_of(sources, layout, variant.kernel);
    unit.source = kVariantSource;
    unit.files[unit.source] = variant.text;
    const Sharing sharing = variants.size() == 1 ? Sharing::everything : Sharing::nothing;
    errors.gather([&] { objects.push_back(toolchain_.compile_kernel(unit, sharing, stop)); });
  }
  errors.reject_if_any();
  return objects;
}

Candidate EmulatorBuilder::with_launch_stubs(Candidate sources, const Layout& layout,
                                             const std::stop_token& stop) const {
  const auto names_a_stub = [](const auto& file) { return base::contains(file.second, "aclrtlaunch_"); };
  if (layout.kind == LayoutKind::asc || std::ranges::none_of(sources, names_a_stub)) return sources;
  for (const std::string& source : layout.kernels) {
    for (const KernelDefinition& kernel : toolchain_.list_kernels(unit_of(sources, layout, source), stop)) {
      if (kernel.name.size() > kLongestKernelName)
        throw Rejection(Status::compile_error,
                        fmt::format("error: a kernel's name may have {} letters", kLongestKernelName));
      sources[source] += launch_stub(kernel);
      sources[fs::path(kGeneratedHeaders) / launch_header_name(kernel)] = launch_header(kernel);
    }
  }
  return sources;
}

}  // namespace opsmith::sandbox
