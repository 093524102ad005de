#include "daemon/store/status_json.hpp"

#include <array>
#include <cmath>

#include "base/json_object.hpp"
#include "base/time.hpp"

namespace opsmith::daemon {
namespace {

constexpr auto kCounts = std::to_array<std::pair<const char*, int Totals::*>>({
    {"total", &Totals::total},
    {"passed", &Totals::passed},
    {"failed", &Totals::failed},
    {"running", &Totals::running},
    {"pending", &Totals::pending},
    {"cancelled", &Totals::cancelled},
    {"samples_left", &Totals::samples_left},
    {"passed_benchmark_checks", &Totals::passed_benchmark_checks},
    {"passed_from_given", &Totals::passed_from_given},
    {"passed_as_given", &Totals::passed_as_given},
});

OrderedJson endpoint_json(const agents::EndpointStatus& endpoint) {
  const bool works = endpoint.fault.empty();
  return {{"name", endpoint.name},
          {"model", endpoint.model},
          {"fault", text_or_null(endpoint.fault)},
          {"retry_at", works ? OrderedJson() : OrderedJson(base::local_time(endpoint.retry_at_ms, "%FT%T%z"))},
          {"retry_at_ms", works ? OrderedJson() : OrderedJson(endpoint.retry_at_ms)},
          {"in_flight", endpoint.in_flight},
          {"limit", endpoint.limit > 0 ? OrderedJson(endpoint.limit) : OrderedJson()}};
}

agents::EndpointStatus parse_endpoint(const Json& json) {
  return {base::text_member(json, "name"),
          base::text_member(json, "model"),
          base::text_member(json, "fault"),
          base::integer_member(json, "retry_at_ms"),
          static_cast<int>(base::integer_member(json, "in_flight")),
          static_cast<int>(base::integer_member(json, "limit"))};
}

}  // namespace

OrderedJson text_or_null(const std::string& text) {
  return text.empty() ? OrderedJson() : OrderedJson(text);
}

OrderedJson spend_json(const agents::Spend& spend) {
  const trajectories::Usage& usage = spend.usage;
  return base::json_object(
      {{"turns", spend.turns},
       {"tokens", usage.total()},
       {"input_tokens", usage.input},
       {"output_tokens", usage.output},
       {"cache_read_tokens", usage.cache_read},
       {"cache_write_tokens", usage.cache_write},
       {"estimated", usage.estimated},
       {"cost", spend.cost > 0 ? OrderedJson(std::round(spend.cost * 1e9) / 1e9) : OrderedJson()}});
}

agents::Spend parse_spend(const Json& json) {
  const auto count = [&](const char* key) { return base::integer_member(json, key); };
  const Json& cost = base::member(json, "cost");
  return {count("turns"),
          {count("input_tokens"), count("output_tokens"), count("cache_read_tokens"), count("cache_write_tokens"),
           base::member(json, "estimated") == true},
          cost.is_number() ? cost.get<double>() : 0};
}

OrderedJson totals_json(const Totals& totals) {
  OrderedJson json;
  for (const auto& [key, count] : kCounts) json[key] = totals.*count;
  json["spend"] = spend_json(totals.spend);
  return json;
}

Totals parse_totals(const Json& json) {
  Totals totals{.spend = parse_spend(base::member(json, "spend"))};
  for (const auto& [key, count] : kCounts) totals.*count = static_cast<int>(base::integer_member(json, key));
  return totals;
}

OrderedJson run_json(const RunInfo& run) {
  OrderedJson endpoints = OrderedJson::array();
  for (const agents::EndpointStatus& endpoint : run.endpoints) endpoints.push_back(endpoint_json(endpoint));
  return {{"backend", run.origin.backend},       {"agent", run.origin.agent},
          {"model", run.origin.model},           {"checks", run.checks},
          {"benchmark", run.benchmark.native()}, {"paused", text_or_null(run.pause)},
          {"stopped", text_or_null(run.halt)},   {"unwritten", text_or_null(run.unwritten)},
          {"endpoints", std::move(endpoints)}};
}

RunInfo parse_run(const Json& json) {
  const auto text = [&](const char* key) { return base::text_member(json, key); };
  RunInfo run{.origin = {text("agent"), text("model"), text("backend")},
              // A run that does not name its checks is from before there was a choice.
              .checks = json.contains("checks") ? text("checks") : name_of(sandbox::Checks::benchmark),
              .benchmark = text("benchmark"),
              .pause = text("paused"),
              .halt = text("stopped"),
              .unwritten = text("unwritten")};
  for (const Json& endpoint : base::array_member(json, "endpoints")) run.endpoints.push_back(parse_endpoint(endpoint));
  return run;
}

}  // namespace opsmith::daemon
