#include "daemon/cluster/cluster.hpp"

#include <re2/re2.h>

#include "sandbox/execution/cache.hpp"

namespace opsmith::daemon {

// With SLURM_JOB_ID, srun would start a step of the job that the daemon itself may run in.
sandbox::Environment environment_for_workers() {
  static const RE2 kPassedOn(R"(HOME|LANG|(LD_LIBRARY_|PYTHON)?PATH|PYTHONUSERBASE|CATLASS_HOME|OPSMITH_ASCEND_ROOT|)"
                             R"(ASCEND_\w+_(PATH|HOME)|SLURM_(CONF|CONF_SERVER|CLUSTERS|ACCOUNT|PARTITION|QOS))");
  sandbox::Environment environment = sandbox::current_environment();
  std::erase_if(environment, [](const auto& variable) { return !RE2::FullMatch(variable.first, kPassedOn); });
  environment["OPSMITH_CACHE"] = fs::absolute(sandbox::cache_root());
  return environment;
}

}  // namespace opsmith::daemon
