#include "daemon/attempt/optimisation_prompt.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/text.hpp"
#include "daemon/attempt/speed.hpp"
#include "sandbox/candidates/rtc_build.hpp"
#include "sandbox/speed/measured_profile.hpp"

namespace opsmith::daemon {
namespace {

constexpr const char* kGeneralSpeedSkill = "ascendc-optimize";

struct BottleneckSkill {
  const char* bottleneck;
  const char* words;
  const char* skill;
};

constexpr auto kBottleneckSkills = std::to_array<BottleneckSkill>({
    {"idle_cores", "idle cores", "ascendc-cores"},
    {"small_tiles", "small copies", "ascendc-copies"},
    {"unaligned_copies", "unaligned copies", "ascendc-copies"},
    {"no_overlap", "pipes that wait for each other", "ascendc-overlap"},
    {"scalar_loops", "scalar loops", "ascendc-vectorize"},
    {"bank_conflicts", "bank conflicts", kGeneralSpeedSkill},
    {"host_copies", "copies outside the kernel", kGeneralSpeedSkill},
});

/// Null if none is known.
const BottleneckSkill* find_bottleneck(const sandbox::Verdict& verdict) {
  const std::string name = verdict.estimate ? verdict.estimate->bottleneck : read_measured_profile(verdict).bottleneck;
  const auto* const found = std::ranges::find(kBottleneckSkills, name, &BottleneckSkill::bottleneck);
  return found != kBottleneckSkills.end() ? found : nullptr;
}

std::vector<std::string> trimmed_lines(const sandbox::Candidate& files, const std::string& path) {
  std::vector<std::string> lines;
  for (const std::string& line : base::split(files.contains(path) ? files.at(path) : "", '\n')) {
    if (!base::trim(line).empty()) lines.emplace_back(base::trim(line));
  }
  return lines;
}

std::vector<std::string> lines_not_in(std::vector<std::string> lines, const std::vector<std::string>& others) {
  const std::set<std::string> known(others.begin(), others.end());
  std::erase_if(lines, [&](const std::string& line) { return known.contains(line); });
  return lines;
}

/// The files, and then the first few new lines.
std::string describe_changes(const sandbox::Candidate& before, const sandbox::Candidate& after) {
  constexpr size_t kMostQuoted = 3;
  std::set<std::string> paths;
  for (const sandbox::Candidate* files : {&before, &after}) {
    for (const auto& [path, content] : *files) paths.insert(path);
  }
  paths.erase(sandbox::kRtcLauncher);
  std::vector<std::string> changed;
  std::vector<std::string> quoted;
  for (const std::string& path : paths) {
    const std::vector<std::string> was = trimmed_lines(before, path);
    const std::vector<std::string> is = trimmed_lines(after, path);
    if (was == is) continue;
    const std::vector<std::string> added = lines_not_in(is, was);
    changed.push_back(fmt::format("{} (+{} -{} lines)", path, added.size(), lines_not_in(was, is).size()));
    for (size_t i = 0; i < added.size() && quoted.size() < kMostQuoted; ++i)
      quoted.push_back("\n    + " + base::headline(added[i], 120));
  }
  if (changed.empty()) return "It changed nothing.";
  return "It changed " + base::headline(base::join(changed, ", "), 300) + '.' + base::join(quoted, "");
}

}  // namespace

std::string skill_for_bottleneck(const sandbox::Verdict& best) {
  if (best.language == name_of(sandbox::Language::triton)) return "triton-optimize";
  const BottleneckSkill* found = find_bottleneck(best);
  return found != nullptr ? found->skill : kGeneralSpeedSkill;
}

std::string describe_bottleneck(const sandbox::Verdict& best, const std::string& feedback) {
  constexpr size_t kMostLinesShown = 3;
  if (best.language == name_of(sandbox::Language::triton)) return "";  // The advice speaks of AscendC's calls.
  std::vector<std::string> lines;
  if (const BottleneckSkill* found = find_bottleneck(best))
    lines.push_back(fmt::format("The best version is held back by {}.", found->words));
  for (const std::string& advice : best.estimate ? best.estimate->advice : read_measured_profile(best).advice) {
    if (!base::contains(feedback, advice)) lines.push_back("Advice: " + advice);
  }
  for (size_t i = 0; best.estimate && i < std::min(best.estimate->lines.size(), kMostLinesShown); ++i) {
    const auto& [line, call, pipe, share] = best.estimate->lines[i];
    lines.push_back(
        fmt::format("Costly: {}, {}, keeps {} busy for {:.0f}% of the time", line, call, pipe, 100 * share));
  }
  return base::join(lines, "\n");
}

std::string describe_optimisation_round(int number, const sandbox::Judge::Judgement& best_before,
                                        const sandbox::Judge::Judgement& left, bool is_kept) {
  return fmt::format("- Round {}, {}: {}. {}", number, is_kept ? "kept" : "not kept",
                     describe_gain(left.verdict, best_before.verdict),
                     describe_changes(best_before.candidate, left.candidate));
}

}  // namespace opsmith::daemon
