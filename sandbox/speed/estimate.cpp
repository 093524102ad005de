#include "sandbox/speed/estimate.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"

namespace opsmith::sandbox {
namespace {

struct PipeName {
  const char* msprof;
  const char* own;
};

/// In the order of msprof's columns.
constexpr auto kPipeNames = std::to_array<PipeName>({{"aic_mac", "cube"},
                                                     {"aic_scalar", "scalar"},
                                                     {"aic_mte1", "mte1"},
                                                     {"aic_mte2", "mte2"},
                                                     {"aic_mte3", "mte3"},
                                                     {"aic_fixpipe", "fixpipe"},
                                                     {"aiv_vec", "vector"},
                                                     {"aiv_scalar", "scalar"},
                                                     {"aiv_mte2", "mte2"},
                                                     {"aiv_mte3", "mte3"}});

double to_thousandths(double value) {
  return std::round(value * 1000) / 1000;
}

OrderedJson rounded_shares(const std::map<std::string, double>& shares) {
  OrderedJson json = OrderedJson::object();
  for (const auto& [name, share] : shares) json[name] = to_thousandths(share);
  return json;
}

}  // namespace

std::map<std::string, double> by_pipe(const PipeRatios& ratios) {
  std::map<std::string, double> pipes;
  for (const auto& [msprof, own] : kPipeNames) {
    if (ratios.contains(msprof)) pipes[own] = std::max(pipes[own], ratios.at(msprof));
  }
  return pipes;
}

std::string busiest_pipe(const PipeRatios& ratios) {
  const std::map<std::string, double> pipes = by_pipe(ratios);
  const auto busiest = std::ranges::max_element(pipes, {}, [](const auto& pipe) { return pipe.second; });
  return busiest == pipes.end() ? "" : busiest->first;
}

std::string describe_ratios(const PipeRatios& ratios) {
  std::vector<std::string> parts;
  for (const auto& [msprof, own] : kPipeNames) {
    if (ratios.contains(msprof)) parts.push_back(fmt::format("{}_ratio {:.2f}", msprof, ratios.at(msprof)));
  }
  return base::join(parts, ", ");
}

OrderedJson to_json(const Estimate& estimate) {
  OrderedJson cases = OrderedJson::array();
  for (const CaseEstimate& each : estimate.cases) {
    cases.push_back({{"case", each.number},
                     {"microseconds", to_thousandths(each.microseconds)},
                     {"floor_microseconds", to_thousandths(each.floor_microseconds)},
                     {"cores", each.cores},
                     {"pipes", rounded_shares(by_pipe(each.ratios))},
                     {"msprof_ratios", rounded_shares(each.ratios)},
                     {"sampled", each.is_sampled}});
  }
  OrderedJson lines = OrderedJson::array();
  for (const auto& [line, call, pipe, share] : estimate.lines)
    lines.push_back({{"line", line}, {"call", call}, {"pipe", pipe}, {"share", to_thousandths(share)}});
  return {{"microseconds", to_thousandths(estimate.microseconds)},
          {"floor_microseconds", to_thousandths(estimate.floor_microseconds)},
          {"bound", estimate.bound},
          {"cases", std::move(cases)},
          {"lines", std::move(lines)},
          {"advice", estimate.advice},
          {"bottleneck", estimate.bottleneck.empty() ? OrderedJson() : OrderedJson(estimate.bottleneck)}};
}

std::optional<Estimate> estimate_from_json(const Json& json) {
  if (json.is_null()) return std::nullopt;
  Estimate estimate{.microseconds = json.at("microseconds"),
                    .floor_microseconds = json.at("floor_microseconds"),
                    .bound = json.at("bound"),
                    .advice = json.at("advice"),
                    .bottleneck = base::text_member(json, "bottleneck"),
                    .timeline = launch_timeline_from_json(base::member(json, "timeline"))};
  for (const Json& row : json.at("cases")) {
    estimate.cases.push_back({row.at("case"), row.at("microseconds"), row.at("floor_microseconds"), row.at("cores"),
                              row.at("msprof_ratios"), row.at("sampled")});
  }
  for (const Json& row : json.at("lines"))
    estimate.lines.push_back({row.at("line"), row.at("call"), row.at("pipe"), row.at("share")});
  return estimate;
}

std::string describe_briefly(const Estimate& estimate) {
  constexpr size_t kMostAdviceShown = 2;
  std::string text =
      fmt::format("Estimate: {:.1f} us on a card, bound by {}; moving the data needs at least {:.1f} us\n",
                  estimate.microseconds, estimate.bound, estimate.floor_microseconds);
  for (size_t i = 0; i < std::min(estimate.advice.size(), kMostAdviceShown); ++i)
    text += "Advice: " + estimate.advice[i] + '\n';
  return text;
}

}  // namespace opsmith::sandbox
