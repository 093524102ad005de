#include "sandbox/emulator/operator_project.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::sandbox {

std::vector<KernelVariant> kernel_variants(const Candidate& candidate, const Layout& layout,
                                           const Candidate& preludes) {
  if (preludes.empty()) throw Rejection(Status::compile_error, "kernel/op_host/ defines no operator with OP_ADD");
  std::vector<KernelVariant> variants;
  for (const auto& [file, prelude] : preludes) {
    const std::string op = fs::path(file).stem().stem();
    const std::string variant = file.substr(op.size() + 1, file.rfind('.') - op.size() - 1);
    const std::string kernel = kernel_of_operator(layout, op);
    const bool depends_on_types = std::ranges::any_of(
        files_of_unit(candidate, kernel), [](const auto& part) { return base::contains(part.second, "DTYPE_"); });
    if (!depends_on_types && variant != "0") continue;
    variants.push_back(
        {kernel,
         fmt::format("{0}#include \"{4}.cpp\"\n#line 1 \"{1}\"\nOPSMITH_REGISTER_KERNEL({4}, \"{2}\", {3});\n", prelude,
                     kernel, op, depends_on_types ? variant : "-1", fs::path(kernel).stem().native())});
  }
  return variants;
}

}  // namespace opsmith::sandbox
