#include "sandbox/candidates/layout_readers.hpp"

namespace opsmith::sandbox {

std::optional<Layout> read_pybind_layout(const Candidate& candidate) {
  constexpr const char* kBinding = "kernel/pybind11.cpp";
  if (!candidate.contains(kBinding)) return std::nullopt;
  Layout layout{.kind = LayoutKind::pybind,
                .module = module_name_in(candidate.at(kBinding)),
                .hosts = {kBinding},
                .kernels = files_in(candidate, "kernel", ".cpp")};
  if (layout.module.empty()) reject_layout("kernel/pybind11.cpp has no PYBIND11_MODULE(<name>, m)");
  std::erase(layout.kernels, kBinding);
  if (layout.kernels.empty()) reject_layout("there is no kernel: kernel/ has no .cpp file besides pybind11.cpp");
  return layout;
}

}  // namespace opsmith::sandbox
