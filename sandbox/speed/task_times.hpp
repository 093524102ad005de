#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sandbox/speed/launch_timeline.hpp"

namespace opsmith::sandbox {

/// What one call in a kernel's source costs a core of average load. Times are microseconds.
struct LineTime {
  std::string line;
  std::string call;
  std::string pipe;  ///< By msprof's name.
  double calls = 0;  ///< By all cores, like the bytes.
  double bytes = 0;
  double time = 0;
  double work = 0;   ///< The part that grows with the data.
  double waste = 0;  ///< The part that bank conflicts or unaligned bursts add.
};

/// All the launches from one line, or all the copies of one name.
struct TaskTime {
  std::string name;
  double count = 0;
  double time = 0;
  double launch = 0;    ///< Before and after the cores' work.
  double memory = 0;    ///< What HBM and L2 need, at the least.
  double balanced = 0;  ///< What the cores would need if the best number of them shared the work evenly.
  int blocks = 0;       ///< None for a copy.
  int cores = 0;
  int most_blocks = 0;                  ///< That the chip runs at once.
  std::map<std::string, double> pipes;  ///< How long each is busy, by msprof's name.
  std::vector<LineTime> lines;          ///< The costliest first.

  double time_on_cores() const { return time - launch; }
};

/// The cost model's account of one call of a candidate.
struct CaseTimes {
  int number = 0;
  bool is_sampled = false;
  double floor = 0;
  std::vector<TaskTime> tasks;             ///< The longest first.
  std::optional<LaunchTimeline> timeline;  ///< Of the longest launch.

  /// A call that launches nothing, as on empty inputs, counts as the floor.
  double time() const;
};

/// Nothing if the text, which comes from a candidate's process, makes no sense.
std::optional<CaseTimes> parse_case_times(int number, bool is_sampled, const std::string& text);

}  // namespace opsmith::sandbox
