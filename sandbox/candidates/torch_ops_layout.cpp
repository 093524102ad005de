#include <algorithm>

#include "sandbox/candidates/layout_readers.hpp"

namespace opsmith::sandbox {

std::optional<Layout> read_torch_ops_layout(const Candidate& candidate) {
  constexpr const char* kRegistration = "kernel/register.cpp";
  std::vector<std::string> hosts = files_in(candidate, "kernel/op_host", ".cpp");
  if (candidate.contains(kRegistration)) hosts.emplace_back(kRegistration);
  std::vector<std::string> kernels = files_in(candidate, "kernel/op_kernel", ".cpp");
  if (hosts.empty() && kernels.empty()) return std::nullopt;
  if (kernels.empty()) reject_layout("there is no kernel: kernel/op_kernel/ has no .cpp file");
  if (std::ranges::none_of(hosts, [&](const std::string& host) { return registers_operators(candidate, host); })) {
    reject_layout(
        "no operator is registered: neither kernel/register.cpp nor kernel/op_host/*.cpp has a TORCH_LIBRARY block");
  }
  return Layout{.kind = LayoutKind::torch_ops, .hosts = std::move(hosts), .kernels = std::move(kernels)};
}

}  // namespace opsmith::sandbox
