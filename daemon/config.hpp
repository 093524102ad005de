#pragma once

#include <functional>
#include <vector>

#include "agents/gateway/account.hpp"
#include "agents/providers/endpoint.hpp"
#include "daemon/rewards/reward.hpp"
#include "sandbox/jail/process.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::daemon {

/// What opsmith.toml says.
struct Config {
  /// 0 is unset.
  struct Limits {
    agents::Budget budget;
    int64_t seconds = 0;
  };

  std::vector<agents::Endpoint> endpoints;             ///< One for each key.
  sandbox::Checks checks = sandbox::Checks::thorough;  ///< Of campaigns.
  agents::Sampling sampling;
  Limits attempt;
  Limits campaign;
  RewardWeights reward;
  std::vector<fs::path> private_files;  ///< Those with a key or a password in them.

  /// A missing key is an error only for an endpoint whose model `is_needed`. Errors name the line.
  static Config load(const fs::path& file, const sandbox::Environment& environment,
                     const std::function<bool(const std::string& model)>& is_needed);
};

/// The file that is read without `--config`, or empty. Never one in the working directory: it could send any of the
/// user's variables to any address.
fs::path default_config_file(const sandbox::Environment& environment);

}  // namespace opsmith::daemon
