#include "sandbox/speed/launch_timeline.hpp"

#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"

namespace opsmith::sandbox {
namespace {

constexpr size_t kMostCoresOfATimeline = 2;
constexpr size_t kMostCallsOfACore = 128;

std::string label_in(const Json& object, const char* key) {
  return base::printable(base::headline(base::text_member(object, key), 200));
}

double to_whole_nanoseconds(double microseconds) {
  return std::round(microseconds * 1000) / 1000;
}

}  // namespace

OrderedJson to_json(const LaunchTimeline& timeline) {
  OrderedJson cores = OrderedJson::array();
  for (const LaunchTimeline::Core& core : timeline.cores) {
    OrderedJson calls = OrderedJson::array();
    for (const auto& [line, call, pipe, start, microseconds] : core.calls) {
      calls.push_back({{"line", line},
                       {"call", call},
                       {"pipe", pipe},
                       {"start", to_whole_nanoseconds(start)},
                       {"microseconds", to_whole_nanoseconds(microseconds)}});
    }
    cores.push_back({{"name", core.name}, {"is_whole", core.is_whole}, {"calls", std::move(calls)}});
  }
  return {{"case", timeline.case_number},
          {"launch", timeline.launch},
          {"microseconds", to_whole_nanoseconds(timeline.microseconds)},
          {"cores", std::move(cores)}};
}

std::optional<LaunchTimeline> launch_timeline_from_json(const Json& json) try {
  const Json& cores = base::array_member(json, "cores");
  if (cores.empty() || cores.size() > kMostCoresOfATimeline) return std::nullopt;
  LaunchTimeline timeline{static_cast<int>(base::integer_member(json, "case")), label_in(json, "launch"),
                          json.at("microseconds")};
  for (const Json& core : cores) {
    const Json& calls = base::array_member(core, "calls");
    if (calls.empty() || calls.size() > kMostCallsOfACore) return std::nullopt;
    timeline.cores.push_back({label_in(core, "name"), core.at("is_whole")});
    for (const Json& call : calls) {
      timeline.cores.back().calls.push_back({label_in(call, "line"), label_in(call, "call"), label_in(call, "pipe"),
                                             call.at("start"), call.at("microseconds")});
    }
  }
  return timeline;
} catch (const Json::exception&) {
  return std::nullopt;
}

}  // namespace opsmith::sandbox
