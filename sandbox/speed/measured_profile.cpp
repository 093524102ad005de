#include "sandbox/speed/measured_profile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "sandbox/emulator/chips.hpp"

namespace opsmith::sandbox {
namespace {

/// A shorter call is mostly its launch, whatever its pipes do.
constexpr double kShortestCallToAdviseOnUs = 10;
/// The share from which the vendor's tools call a pipe the limit.
constexpr double kSaturatedPipe = 0.8;
constexpr double kLeastGainToAdviseOn = 1.2;

struct PipeFinding {
  std::string bottleneck;
  std::string advice;
};

int cores_on_offer(const CaseTiming& row, const std::string& soc) {
  const emulator::Chip* chip = emulator::find_chip(soc);
  if (chip == nullptr) return 0;
  return by_pipe(row.ratios)["cube"] > 0 ? chip->cube_cores : chip->vector_cores();
}

std::vector<PipeFinding> findings_in_pipes(const CaseTiming& row, const std::string& soc) {
  if (row.ratios.empty() || row.candidate.median_us < kShortestCallToAdviseOnUs) return {};
  std::map<std::string, double> pipes = by_pipe(row.ratios);
  const std::string busiest = busiest_pipe(row.ratios);
  const double share = pipes[busiest];
  const double copying = std::max(pipes["mte2"], pipes["mte3"]);
  const double computing = std::max(pipes["vector"], pipes["cube"]);
  const double behind = row.candidate.median_us / row.reference.median_us;
  const int cores = cores_on_offer(row, soc);
  const bool leaves_cores_idle = row.cores > 0 && cores >= 2 * row.cores;

  std::vector<PipeFinding> findings;
  if (busiest == "scalar" && share >= 0.5) {
    findings.push_back({"scalar_loops", fmt::format("the scalar unit is busy for {:.0f}% of the time; use vector calls "
                                                    "in place of loops over elements, and fewer, longer ones",
                                                    100 * share)});
  }
  if (leaves_cores_idle) {
    findings.push_back(
        {"idle_cores", fmt::format("it runs on {} of {} cores; more blocks can make it up to {:.1f} times as fast",
                                   row.cores, cores, static_cast<double>(cores) / row.cores)});
  }
  if (share < kSaturatedPipe && std::min(copying, computing) >= kLeastGainToAdviseOn - 1) {
    findings.push_back({"no_overlap", fmt::format("no pipe is busy for over {:.0f}% of the time; two buffers a queue "
                                                  "can make it up to {:.1f} times as fast",
                                                  100 * share, 1 / share)});
  }
  if (copying >= kSaturatedPipe && behind >= kLeastGainToAdviseOn && !leaves_cores_idle) {
    findings.push_back({"small_tiles", fmt::format("copies take {:.0f}% of the time, yet the reference is {:.1f} times "
                                                   "as fast; copy larger, aligned tiles, and each of them once",
                                                   100 * copying, behind)});
  }
  return findings;
}

std::string bound_of_most_cases(const std::vector<CaseTiming>& rows) {
  std::map<std::string, int> cases;
  for (const CaseTiming& row : rows) {
    if (!row.ratios.empty() && row.candidate.median_us >= kShortestCallToAdviseOnUs) ++cases[busiest_pipe(row.ratios)];
  }
  const auto most = std::ranges::max_element(cases, {}, [](const auto& each) { return each.second; });
  return most == cases.end() ? "launch" : most->first;
}

}  // namespace

MeasuredProfile read_measured_profile(const Verdict& verdict) {
  if (!verdict.timing) return {};
  std::vector<CaseTiming> rows = verdict.timing->cases;
  if (std::ranges::all_of(rows, [](const CaseTiming& row) { return row.ratios.empty(); })) return {};
  // Each bottleneck is told of once, with the figures of the longest case that has it.
  std::ranges::stable_sort(rows, std::greater(), [](const CaseTiming& row) { return row.candidate.median_us; });
  struct Tally {
    std::string bottleneck, advice;
    size_t cases = 0;
  };
  std::vector<Tally> tallies;
  for (const CaseTiming& row : rows) {
    for (const auto& [bottleneck, advice] : findings_in_pipes(row, verdict.soc)) {
      const auto known = std::ranges::find(tallies, bottleneck, &Tally::bottleneck);
      known != tallies.end() ? void(++known->cases)
                             : tallies.push_back({bottleneck, fmt::format("case {}: {}", row.number, advice), 1});
    }
  }
  std::ranges::stable_sort(tallies, std::greater(), &Tally::cases);
  MeasuredProfile profile{.bound = bound_of_most_cases(rows),
                          .bottleneck = tallies.empty() ? "" : tallies[0].bottleneck};
  for (const auto& [bottleneck, advice, cases] : tallies)
    profile.advice.push_back(cases == 1 ? advice
                                        : advice + " (likewise " + base::count_of(cases - 1, "other case") + ')');
  return profile;
}

std::string describe_measured_profile(const Verdict& verdict) {
  if (!verdict.timing) return "";
  const MeasuredProfile profile = read_measured_profile(verdict);
  std::string text = fmt::format("Measured on {} by the {}{}.\n\n", verdict.soc, verdict.timing->method,
                                 profile.bound.empty() ? "" : ", bound by " + profile.bound);
  for (const CaseTiming& row : verdict.timing->cases) {
    text += fmt::format("case {}: {:.1f} us, reference {:.1f} us{}\n", row.number, row.candidate.median_us,
                        row.reference.median_us, row.cores > 0 ? ", " + base::count_of(row.cores, "core") : "");
    if (!row.ratios.empty()) text += "    " + describe_ratios(row.ratios) + '\n';
  }
  if (profile.bound.empty()) return text + "\nThe profiler gave no figures for the pipes, so there is no advice.\n";
  if (profile.advice.empty()) return text + "\nThe pipes' figures point to no change.\n";
  return text + "\nAdvice:\n  " + base::join(profile.advice, "\n  ") + '\n';
}

std::string describe_measured_profile_briefly(const Verdict& verdict) {
  const MeasuredProfile profile = read_measured_profile(verdict);
  if (profile.bound.empty()) return "";
  std::string text = "Profile: bound by " + profile.bound + '\n';
  for (const std::string& advice : profile.advice) text += "Advice: " + advice + '\n';
  return text;
}

}  // namespace opsmith::sandbox
