#include "daemon/cli/campaigns/reward_flags.hpp"

#include "base/headroom.hpp"
#include "daemon/cli/campaigns/cluster_flags.hpp"
#include "daemon/cli/config_flag.hpp"
#include "daemon/cli/console.hpp"
#include "daemon/cli/judging/judge_flags.hpp"
#include "daemon/setup/backends.hpp"
#include "sandbox/operators/benchmark.hpp"

namespace opsmith::daemon {
namespace {

/// A policy writes endless loops far more often than an agent that tries its kernels.
constexpr std::chrono::seconds kTimeForARewardsRun(60);

std::set<int> devices_for_rewards(const Flags& flags, const std::string& backend) {
  const std::vector<int> named = JudgeFlags::read_devices(flags, backend, "--npu-list");
  std::set<int> devices(named.begin(), named.end());
  if (flags.has("--npu-list") || find_backend(backend).uses_cards) return devices;
  while (devices.size() < base::usable_cores()) devices.insert(static_cast<int>(devices.size()));
  return devices;
}

std::map<std::string, sandbox::Operator> operators_for_rewards(const fs::path& benchmark) {
  const std::vector<sandbox::ListedLevel> levels = sandbox::list_benchmark(benchmark, "--benchmark-dir");
  for (const sandbox::ListedLevel& level : levels) {
    for (const std::string& sentence : level.unusable) print_error("warning: " + sentence);
  }
  std::map<std::string, sandbox::Operator> operators;
  for (const sandbox::NamedOperator& each : sandbox::name_operators(levels)) operators[each.name] = each.op;
  if (operators.empty()) throw base::Error("--benchmark-dir {} has no operators", benchmark.native());
  return operators;
}

}  // namespace

void declare_reward_flags(Flags& flags) {
  flags.value(
      "--benchmark-dir", "DIR",
      "Give rewards for its operators. The flags below are for those; --backend and --checks for campaigns too");
  flags.value("--queue", "N", "Requests that may wait for a reward (4096)");
  flags.value("--priority", "N", "For devices, against campaigns: 0 to 100 (0)");
  flags.value("--share", "N", "Of the devices' time, against campaigns of that priority (1)");
  flags.value("--config", "FILE", "Has the reward's weights (~/.config/opsmith/opsmith.toml)");
  JudgeFlags::declare(flags, sandbox::Checks::thorough, kTimeForARewardsRun);
}

std::optional<RewardOptions> read_reward_flags(const Flags& flags) {
  if (!flags.has("--benchmark-dir")) {
    for (const char* flag : {"--queue", "--priority", "--share", "--config", "--soc", "--precheck", "--eval-timeout",
                             "--precision", "--max-case-mib", "--full-sizes", "--sandbox", "--python"}) {
      if (flags.has(flag)) throw base::Error("{} is for rewards here, and needs --benchmark-dir", flag);
    }
    return std::nullopt;
  }
  if (!flags.has("--http")) throw base::Error("--benchmark-dir answers for rewards over HTTP; add --http PORT");
  std::optional<Cluster> cluster = read_cluster_flags(flags);
  RewardOptions options{
      .benchmark = typed_path(flags.text("--benchmark-dir"), "--benchmark-dir"),
      .judging = JudgeFlags::read(flags, sandbox::Checks::thorough, cluster.has_value(), kTimeForARewardsRun),
      .capacity = static_cast<size_t>(flags.number("--queue", 4096, 1, 100'000))};
  options.judging.settings.forks_workers = true;
  options.operators = operators_for_rewards(options.benchmark);
  const sandbox::Environment environment = sandbox::current_environment();
  const fs::path file = config_file(flags, environment);
  if (!file.empty()) options.config = Config::load(file, environment, [](const std::string&) { return false; });
  const std::string& backend = options.judging.backend;
  if (cluster) cluster->backend = backend;
  options.devices = {backend, flags.number("--priority", 0, 0, 100), flags.number("--share", 1, 1, 1000),
                     cluster ? std::set<int>() : devices_for_rewards(flags, backend), cluster};
  return options;
}

}  // namespace opsmith::daemon
