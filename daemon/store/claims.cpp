#include "daemon/store/claims.hpp"

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace opsmith::daemon {

base::FileLock lock_folder(const fs::path& store_folder) {
  return base::FileLock::acquire_in_turn(store_folder / "lock", {});
}

std::vector<Claim> living_claims(const fs::path& store_folder) {
  std::vector<Claim> claims;
  std::error_code none_yet;
  for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(store_folder / "runs", none_yet), {})) {
    if (base::FileLock::try_acquire(file)) {
      fs::remove(file);
      continue;
    }
    const Json claim = base::parse_json(base::read_file(file), file.native());
    claims.push_back({file.filename(),
                      {claim.at("agent"), claim.at("model"), claim.at("backend")},
                      claim.at("levels"),
                      claim.value("checks", "benchmark")});
  }
  return claims;
}

base::FileLock claim_operators(const Plan& plan) {
  Json claim{{"agent", plan.origin.agent},
             {"model", plan.origin.model},
             {"backend", plan.origin.backend},
             {"checks", name_of(plan.criteria.checks)}};
  Json& levels = claim["levels"] = Json::object();
  for (const PlannedOperator& op : plan.operators) levels[op.key] = op.level;
  const fs::path file = plan.store_folder() / "runs" / plan.run;
  base::write_file(file, base::dump(claim));
  return base::FileLock::acquire(file, {});
}

std::string find_conflict(const Plan& plan, const std::vector<Claim>& claims) {
  for (const Claim& claim : claims) {
    std::vector<std::string> taken;
    for (const PlannedOperator& op : plan.operators) {
      if (claim.levels.contains(op.key)) taken.push_back(op.key);
    }
    if (!taken.empty()) {
      return fmt::format("--output {} is in use by another opsmith run, which has {}; wait for it, or choose other ids",
                         plan.output.native(), base::headline(base::join(taken, ", ")));
    }
    if (claim.origin != plan.origin) {
      return fmt::format("--output {} is in use by a run with {}, and this run has {}; use another folder",
                         plan.output.native(), claim.origin.describe(), plan.origin.describe());
    }
    if (claim.checks != name_of(plan.criteria.checks)) {
      return fmt::format("--output {} is in use by a run with --checks {}; give that too, or use another folder",
                         plan.output.native(), claim.checks);
    }
  }
  return "";
}

}  // namespace opsmith::daemon
