// The names of task types.
#include <string_view>

#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/reports.hpp"

namespace opsmith::emulator {

bool name_task_type(const Call& call, const char* name) {
  constexpr std::pair<std::string_view, TaskType> types[] = {
      {"KERNEL_TYPE_AIV_ONLY", {0, 1}},    {"KERNEL_TYPE_AIC_ONLY", {1, 0}},    {"KERNEL_TYPE_MIX_AIV_1_0", {0, 1}},
      {"KERNEL_TYPE_MIX_AIC_1_0", {1, 0}}, {"KERNEL_TYPE_MIX_AIC_1_1", {1, 1}}, {"KERNEL_TYPE_MIX_AIC_1_2", {1, 2}},
  };
  if (find_current_core() == nullptr) return false;
  for (const auto& [known, type] : types) {
    if (known != name) continue;
    declare_task_type(type);
    return true;
  }
  note<Concern::warning>(call, "names ", name,
                         ", which is no task type of A2. CANN 8.5 warns, and goes on as if none were given, as here. A "
                         "vector kernel is KERNEL_TYPE_AIV_ONLY, and a mixed one KERNEL_TYPE_MIX_AIC_1_2");
  return false;
}

// Each kernel that has a build for each kind of core starts with this; see compiler/core_builds.cpp.
extern "C" bool opsmith_takes_cube_build(bool needs_cube_cores) {
  if (needs_cube_cores) imply_task_type({1, 2});
  return core_identity().is_cube;
}

// For `__mix__`, by way of kernelc.
extern "C" void opsmith_declare_mix(int cube_cores, int vector_cores) {
  if (cube_cores < 0 || cube_cores > 1 || vector_cores < 0 || vector_cores > 2 || cube_cores + vector_cores == 0)
    raise_fault({"__mix__", Site::here("the kernel", 1)}, "takes (1, 0), (0, 1), (1, 1) or (1, 2)");
  declare_task_type({cube_cores, vector_cores});
}

}  // namespace opsmith::emulator
