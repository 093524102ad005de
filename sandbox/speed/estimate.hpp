#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "sandbox/speed/launch_timeline.hpp"

namespace opsmith::sandbox {

/// The share of its core's time for which each pipe is busy, by msprof's name without `_ratio`, as in "aiv_vec".
using PipeRatios = std::map<std::string, double>;

/// The same under opsmith's names, such as "vector". Where both kinds of core have a pipe, the busier counts.
std::map<std::string, double> by_pipe(const PipeRatios& ratios);
/// Empty if there is none.
std::string busiest_pipe(const PipeRatios& ratios);
/// As in "aiv_vec_ratio 0.21, aiv_mte2_ratio 0.93".
std::string describe_ratios(const PipeRatios& ratios);

struct CaseEstimate {
  int number = 0;
  double microseconds = 0;
  double floor_microseconds = 0;
  int cores = 0;
  PipeRatios ratios;
  bool is_sampled = false;  ///< Too large to compute, so it was timed from a few blocks and not checked.
};

/// One of the costliest lines of a kernel's source.
struct LineCost {
  std::string line;  ///< As in "kernel/add.cpp:27".
  std::string call;  ///< Such as "DataCopy".
  std::string pipe;
  double share = 0;  ///< Of the time, averaged over the cases. Pipes overlap, so shares may add up to more than 1.
};

/// What the cost model expects of a kernel on a card. It is no measurement.
struct Estimate {
  double microseconds = 0;        ///< The geometric mean over the cases.
  double floor_microseconds = 0;  ///< The least that moving the inputs and outputs takes.
  std::string bound;              ///< The busiest pipe, or "launch".
  std::vector<CaseEstimate> cases;
  std::vector<LineCost> lines;
  std::vector<std::string> advice;  ///< The greatest gain comes first.
  /// What the first advice is about: idle_cores, small_tiles, no_overlap, scalar_loops or unaligned_copies. Or empty.
  std::string bottleneck;
  std::optional<LaunchTimeline> timeline;  ///< Of the slowest case. `to_json` leaves it out.
};

/// One kernel is taken to be faster on a card than another only if their estimates differ by this factor.
inline constexpr double kEstimateErrorFactor = 2;

nlohmann::ordered_json to_json(const Estimate& estimate);
std::optional<Estimate> estimate_from_json(const nlohmann::json& json);

/// A few lines for an agent: the time, the floor, the bound and the advice.
std::string describe_briefly(const Estimate& estimate);

}  // namespace opsmith::sandbox
