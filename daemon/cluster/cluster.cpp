#include "daemon/cluster/cluster.hpp"

#include <re2/re2.h>

#include "sandbox/execution/cache.hpp"

namespace opsmith::daemon {

Json Cluster::to_json() const {
  return {{"backend", backend},           {"program", program},   {"srun", srun},
          {"scancel", scancel},           {"options", options},   {"environment", environment},
          {"most_workers", most_workers}, {"idle", idle.count()}, {"patience", patience.count()}};
}

Cluster Cluster::from_json(const Json& json) {
  const auto seconds = [&](const char* key) { return std::chrono::seconds(json.at(key).get<int>()); };
  return {json.at("backend"),     json.at("program"),      json.at("srun"), json.at("scancel"), json.at("options"),
          json.at("environment"), json.at("most_workers"), seconds("idle"), seconds("patience")};
}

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
