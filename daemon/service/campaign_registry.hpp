#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "daemon/service/notifier.hpp"
#include "daemon/service/service_status.hpp"

namespace opsmith::daemon {

/// A command line of `opsmith run`, with all that it would have found around it.
struct Invocation {
  std::vector<std::string> arguments;
  fs::path directory;
  sandbox::Environment environment;
  int umask = 022;
};

void to_json(Json& json, const Invocation& invocation);
void from_json(const Json& json, Invocation& invocation);

/// What a coordinator knows of a campaign, whether or not it runs.
struct CampaignRecord {
  int id = 0;
  std::string identity;  ///< The same for commands that mean the same work.
  std::string output;
  /// Once the campaign has started, the arguments are those that resume it.
  Invocation invocation;
  std::string until;  ///< Its `--until`, with a date.
  std::string keys;   ///< A digest of its endpoints and keys.
  CampaignState state = CampaignState::starting;
  bool is_paused = false;
  int exit_code = 0;
  std::string error;  ///< Why it failed.
  std::optional<CampaignProgress> progress;
  /// Read from disk, so that its environment is a guess until the digest has confirmed it.
  bool lacks_keys = false;
  std::vector<std::string> kept_arguments;  ///< The invocation's without any secret, for the disk.

  NotifyTarget notify_target;
  std::set<int> added_devices;
  bool is_held_over = false;  ///< It was running, and a daemon that resumes nothing has come between.

  bool is_live() const { return state == CampaignState::starting || state == CampaignState::running; }
};

/// What outlasts a daemon.
struct CampaignRegistry {
  std::map<int, CampaignRecord> campaigns;
  std::set<std::pair<std::string, int>> drained;  ///< By backend and id.
};

/// `kept` gives the variables that a registry keeps, and `others` the rest.
sandbox::Environment with_kept_variables(const sandbox::Environment& others, const sandbox::Environment& kept);

/// Of an environment, only variables that name paths and models are kept; the reader's own supply the rest.
void save_registry(const fs::path& file, const CampaignRegistry& registry);
/// Throws for a file of a later format.
CampaignRegistry load_registry(const fs::path& file, const sandbox::Environment& own_environment);

}  // namespace opsmith::daemon
