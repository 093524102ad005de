#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

namespace opsmith::sandbox {

/// How the first block of one launch begins, by the cost model. Times are microseconds from the start of the launch.
struct LaunchTimeline {
  struct Call {
    std::string line;
    std::string call;
    std::string pipe;
    double start = 0;
    double microseconds = 0;
  };
  struct Core {
    std::string name;
    bool is_whole = false;  ///< Whether these are all of its calls.
    std::vector<Call> calls;
  };

  int case_number = 0;
  std::string launch;  ///< Its line.
  double microseconds = 0;
  std::vector<Core> cores;
};

nlohmann::ordered_json to_json(const LaunchTimeline& timeline);
/// Nothing for null, or if it makes no sense or is too large: it may come from a candidate's process.
std::optional<LaunchTimeline> launch_timeline_from_json(const nlohmann::json& json);

}  // namespace opsmith::sandbox
