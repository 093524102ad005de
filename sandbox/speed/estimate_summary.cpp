#include "sandbox/speed/estimate_summary.hpp"

#include <algorithm>

#include "base/geometric_mean.hpp"
#include "base/text.hpp"
#include "sandbox/speed/advice.hpp"

namespace opsmith::sandbox {
namespace {

constexpr size_t kMostCostlyLines = 8;
constexpr double kLeastShareOfALine = 0.01;

CaseEstimate estimate_of(const CaseTimes& times) {
  // A kernel that needs only part of its inputs can beat the time that reading them all takes.
  CaseEstimate estimate{.number = times.number,
                        .microseconds = times.time(),
                        .floor_microseconds = std::min(times.floor, times.time()),
                        .is_sampled = times.is_sampled};
  double on_cores = 0;
  for (const TaskTime& task : times.tasks) {
    on_cores += task.time_on_cores();
    if (estimate.cores == 0) estimate.cores = task.cores;
    for (const auto& [pipe, time] : task.pipes) estimate.ratios[pipe] += time;
  }
  for (auto& [pipe, ratio] : estimate.ratios) ratio = on_cores > 0 ? std::min(1.0, ratio / on_cores) : 0;
  return estimate;
}

std::string find_bound(const std::vector<CaseTimes>& cases) {
  double launches = 0;
  PipeRatios pipes;
  for (const CaseTimes& each : cases) {
    for (const TaskTime& task : each.tasks) {
      launches += task.launch / each.time();
      for (const auto& [pipe, time] : task.pipes) pipes[pipe] += time / each.time();
    }
  }
  const std::string busiest = busiest_pipe(pipes);
  return busiest.empty() || launches > static_cast<double>(cases.size()) / 2 ? "launch" : busiest;
}

std::vector<LineCost> find_costliest_lines(const std::vector<CaseTimes>& cases) {
  std::map<std::tuple<std::string, std::string, std::string>, double> shares;
  for (const CaseTimes& each : cases) {
    const double whole = each.time() * static_cast<double>(cases.size());
    for (const TaskTime& task : each.tasks) {
      if (task.blocks == 0) {
        shares[{"the host's code", task.name, busiest_pipe(task.pipes)}] += task.time / whole;
      } else {
        shares[{task.name, "the launch", ""}] += task.launch / whole;
      }
      for (const LineTime& line : task.lines)
        shares[{line.line, line.call, busiest_pipe({{line.pipe, 1}})}] += line.time / whole;
    }
  }
  std::vector<LineCost> lines;
  for (const auto& [key, share] : shares) {
    if (share >= kLeastShareOfALine) lines.push_back({get<0>(key), get<1>(key), get<2>(key), share});
  }
  std::ranges::stable_sort(lines, std::greater(), &LineCost::share);
  lines.resize(std::min(lines.size(), kMostCostlyLines));
  return lines;
}

}  // namespace

Estimate summarise_times(std::vector<CaseTimes> cases) {
  std::ranges::sort(cases, {}, &CaseTimes::number);
  Estimate estimate{.bound = find_bound(cases), .lines = find_costliest_lines(cases)};
  for (const CaseTimes& each : cases) estimate.cases.push_back(estimate_of(each));
  estimate.microseconds = base::geometric_mean(estimate.cases, &CaseEstimate::microseconds);
  estimate.floor_microseconds = base::geometric_mean(estimate.cases, &CaseEstimate::floor_microseconds);
  estimate.timeline = std::ranges::max_element(cases, {}, &CaseTimes::time)->timeline;
  for (Advice& advice : advise(cases)) {
    if (estimate.advice.empty()) estimate.bottleneck = advice.bottleneck;
    estimate.advice.push_back(std::move(advice.text));
  }
  return estimate;
}

std::string describe_profile(const Estimate& estimate) {
  std::string text = fmt::format(
      "Estimate: {:.1f} us, bound by {}. The floor is {:.1f} us. This is the cost model's figure, not a "
      "measurement.\n\n",
      estimate.microseconds, estimate.bound, estimate.floor_microseconds);
  for (const CaseEstimate& each : estimate.cases) {
    text += fmt::format("case {}: {:.1f} us, floor {:.1f} us, {}{}\n", each.number, each.microseconds,
                        each.floor_microseconds, base::count_of(each.cores, "core"),
                        each.is_sampled ? "; from a few blocks, and not checked" : "");
    if (!each.ratios.empty()) text += fmt::format("    {}\n", describe_ratios(each.ratios));
  }
  if (!estimate.lines.empty()) text += "\nCostliest lines, as shares of the time (pipes overlap):\n";
  for (const auto& [line, call, pipe, share] : estimate.lines)
    text += fmt::format("  {:3.0f}%  {:8}{}  {}\n", 100 * share, pipe, line, call);
  text += estimate.advice.empty() ? "\nNo change that the model knows of would gain a tenth.\n" : "\nAdvice:\n";
  for (const std::string& advice : estimate.advice) text += fmt::format("  {}\n", advice);
  return text;
}

}  // namespace opsmith::sandbox
