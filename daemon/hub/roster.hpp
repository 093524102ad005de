#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "daemon/hub/notifier.hpp"

namespace opsmith::daemon {

/// A command line of `opsmith run`, with all that it would have found around it.
struct Invocation {
  std::vector<std::string> arguments;
  fs::path directory;
  sandbox::Environment environment;
  int umask = 022;

  Json to_json() const;
  static Invocation from_json(const Json& json);
};

/// What a hub knows of a campaign, whether or not it runs.
struct RosterEntry {
  int id = 0;
  std::string identity;  ///< The same for commands that mean the same work.
  std::string output;
  /// Once the campaign has started, the arguments are those that resume it.
  Invocation invocation;
  std::string until;  ///< Its `--until`, with a date.
  std::string keys;   ///< A digest of its endpoints and keys.
  /// starting, running, finished, stopped, cancelled, interrupted or failed.
  std::string state = "starting";
  bool is_paused = false;
  int exit_code = 0;
  std::string complaint;  ///< Why it failed.
  Json glance = Json::object();
  /// Read from disk, so that its environment is a guess until the digest has confirmed it.
  bool lacks_keys = false;
  std::vector<std::string> kept_arguments;  ///< The invocation's without any secret, for the disk.

  Audience audience;
  std::set<int> added_devices;
  bool is_held_over = false;  ///< It was running, and a daemon that resumes nothing has come between.

  bool is_live() const { return state == "starting" || state == "running"; }
};

/// What outlasts a daemon.
struct Roster {
  std::map<int, RosterEntry> campaigns;
  std::set<std::pair<std::string, int>> drained;  ///< By backend and id.
};

/// `kept` gives the variables that a roster keeps, and `others` the rest.
sandbox::Environment with_kept_variables(const sandbox::Environment& others, const sandbox::Environment& kept);

/// Of an environment, only variables that name paths and models are kept; the reader's own supply the rest.
void save_roster(const fs::path& file, const Roster& roster);
/// Throws for a file of a later format.
Roster load_roster(const fs::path& file, const sandbox::Environment& own_environment);

}  // namespace opsmith::daemon
