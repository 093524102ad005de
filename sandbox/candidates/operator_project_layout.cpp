#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"
#include "sandbox/candidates/layout_readers.hpp"

namespace opsmith::sandbox {
namespace {

/// What published operator projects call their extension.
constexpr const char* kProjectModule = "custom_ops_lib";

/// The same for AddCustom and add_custom.
std::string without_style(const std::string& name) {
  return base::lower_case(base::replace_all(name, "_", ""));
}

}  // namespace

std::optional<Layout> read_operator_project_layout(const Candidate& candidate) {
  static const RE2 kDeclaration(R"(\bOP_ADD\s*\()", RE2::Latin1);
  std::vector<std::string> hosts = files_in(candidate, "kernel/op_host", ".cpp");
  const auto declares_operator = [&](const std::string& host) {
    return RE2::PartialMatch(without_comments(candidate.at(host)), kDeclaration);
  };
  if (std::ranges::none_of(hosts, declares_operator)) return std::nullopt;
  Layout layout{.kind = LayoutKind::operator_project,
                .kernels = files_in(candidate, "kernel/op_kernel", ".cpp"),
                .operator_hosts = std::move(hosts)};
  if (layout.kernels.empty()) reject_layout("there is no kernel: kernel/op_kernel/ has no .cpp file");
  for (const auto& [name, content] : candidate) {
    const std::string module = name.ends_with(".cpp") ? module_name_in(content) : "";
    if (module.empty()) continue;
    layout.hosts.push_back(name);
    layout.module = module == "TORCH_EXTENSION_NAME" ? kProjectModule : module;
  }
  if (layout.hosts.size() != 1) {
    reject_layout(
        fmt::format("an operator project needs one binding, a .cpp file under kernel/ with PYBIND11_MODULE, but has {}",
                    layout.hosts.size()));
  }
  return layout;
}

std::string kernel_of_operator(const Layout& layout, const std::string& name) {
  const auto kernel = std::ranges::find(layout.kernels, without_style(name),
                                        [](const fs::path& source) { return without_style(source.stem()); });
  if (kernel != layout.kernels.end()) return *kernel;
  reject_layout(
      fmt::format("the operator {} has no kernel: kernel/op_kernel/ needs a .cpp file with that name in snake_case, "
                  "and in it a function of the same name",
                  name));
}

}  // namespace opsmith::sandbox
