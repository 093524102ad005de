#include "daemon/reports/reports.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/reports/pass_rates.hpp"

namespace opsmith::daemon {
namespace {

OrderedJson text_or_null(const std::string& text) {
  return text.empty() ? OrderedJson() : OrderedJson(text);
}

OrderedJson spend_json(const agents::Spend& spend) {
  const trajectories::Usage& usage = spend.usage;
  return {{"turns", spend.turns},
          {"tokens", usage.total()},
          {"input_tokens", usage.input},
          {"output_tokens", usage.output},
          {"cache_read_tokens", usage.cache_read},
          {"cache_write_tokens", usage.cache_write},
          {"estimated", usage.estimated},
          {"cost", spend.cost > 0 ? OrderedJson(std::round(spend.cost * 1e9) / 1e9) : OrderedJson()}};
}

OrderedJson samples_json(const OperatorRow& row) {
  OrderedJson samples = OrderedJson::array();
  for (const StoredSample& sample : row.samples) {
    const sandbox::Verdict* verdict = sample.result && !sample.due ? &sample.result->verdict : nullptr;
    samples.push_back(
        {{"sample", sample.number},
         {"status", verdict != nullptr ? name_of(verdict->status)
                    : sample.cancelled ? "CANCELLED"
                                       : "PENDING"},
         {"speedup", verdict != nullptr && verdict->speedup ? OrderedJson(*verdict->speedup) : OrderedJson()}});
  }
  return samples;
}

OrderedJson by_k(const std::map<int, double>& pass_at) {
  OrderedJson chances = OrderedJson::object();
  for (const auto& [k, chance] : pass_at) chances[std::to_string(k)] = chance;
  return chances;
}

OrderedJson summary_json(const CampaignStatus& campaign_status) {
  const Tally tally = campaign_status.tally();
  const PassRates rates = PassRates::of(campaign_status.operators);
  OrderedJson summary{{"total", tally.total},
                      {"passed", tally.passed},
                      {"failed", tally.failed},
                      {"running", tally.running},
                      {"pending", tally.pending},
                      {"cancelled", tally.cancelled},
                      {"samples_left", tally.samples_left},
                      {"passed_benchmark_checks", tally.passed_benchmark_checks},
                      {"pass_at_k", by_k(rates.pass_at)},
                      {"pass_at_k_benchmark_checks", by_k(rates.benchmark_pass_at)},
                      {"share_at_speedup", nullptr},
                      {"spend", spend_json(campaign_status.spend())}};
  for (const auto& [speedup, share] : rates.as_fast_as) {
    summary["share_at_speedup"][fmt::format("{:g}", speedup)] = {{"operators", share.of_operators},
                                                                 {"samples", share.of_samples}};
  }
  return summary;
}

OrderedJson endpoints_json(const CampaignStatus& campaign_status) {
  OrderedJson endpoints = OrderedJson::array();
  for (const agents::EndpointStatus& endpoint : campaign_status.endpoints) {
    endpoints.push_back(
        {{"name", endpoint.name},
         {"model", endpoint.model},
         {"fault", text_or_null(endpoint.fault)},
         {"retry_at", text_or_null(endpoint.fault.empty() ? "" : base::local_time(endpoint.retry_at_ms, "%FT%T%z"))},
         {"in_flight", endpoint.in_flight},
         {"limit", endpoint.limit > 0 ? OrderedJson(endpoint.limit) : OrderedJson()}});
  }
  return endpoints;
}

}  // namespace

std::string results_text(const Plan& plan, const CampaignStatus& campaign_status) {
  OrderedJson operators = OrderedJson::array();
  for (const OperatorRow& row : campaign_status.operators) {
    operators.push_back({{"id", row.id},
                         {"name", row.name},
                         {"level", row.level},
                         {"status", row.status()},
                         {"passed_samples", row.passed_samples()},
                         {"passed_benchmark_checks", row.passed_benchmark_checks()},
                         {"attempts", row.attempts + row.running},
                         {"rounds", row.rounds()},
                         {"seconds", row.seconds()},
                         {"ended_ms", row.has_verdict() ? OrderedJson(row.result->ended_ms) : OrderedJson()},
                         {"model", (row.result ? row.result->origin : plan.origin).model},
                         {"spend", spend_json(row.spend)},
                         {"samples", samples_json(row)},
                         {"verdict", row.result ? to_json(row.result->verdict) : OrderedJson()}});
  }
  const OrderedJson results{{"backend", plan.origin.backend},
                            {"agent", plan.origin.agent},
                            {"model", plan.origin.model},
                            {"checks", name_of(plan.criteria.checks)},
                            {"paused", text_or_null(campaign_status.pause)},
                            {"stopped", text_or_null(campaign_status.halt)},
                            {"unwritten", text_or_null(campaign_status.unwritten)},
                            {"summary", summary_json(campaign_status)},
                            {"benchmark", plan.benchmark.native()},
                            {"started_ms", campaign_status.started_ms},
                            {"endpoints", endpoints_json(campaign_status)},
                            {"operators", std::move(operators)}};
  return base::dump(results, 2) + '\n';
}

Json summary_for_coordinator(const Plan& plan, const CampaignStatus& campaign_status) {
  const Tally tally = campaign_status.tally(true);
  Json running = Json::array();
  for (const OperatorRow& row : campaign_status.operators) {
    if (row.running == 0) continue;
    running.push_back(
        {{"name", row.name}, {"round", row.round}, {"activity", row.activity}, {"since_ms", row.running_since_ms}});
  }
  const agents::Spend spend = campaign_status.spend();
  return {{"backend", plan.origin.backend},
          {"agent", plan.origin.agent},
          {"model", plan.origin.model},
          {"checks", name_of(plan.criteria.checks)},
          {"priority", plan.priority},
          {"share", plan.share},
          {"until_ms", plan.until_ms > 0 ? Json(plan.until_ms) : Json()},
          {"paused", text_or_null(campaign_status.pause)},
          {"stopped", text_or_null(campaign_status.halt)},
          {"unwritten", text_or_null(campaign_status.unwritten)},
          {"summary",
           {{"total", tally.total},
            {"passed", tally.passed},
            {"failed", tally.failed},
            {"running", tally.running},
            {"pending", tally.pending},
            {"cancelled", tally.cancelled},
            {"passed_benchmark_checks", tally.passed_benchmark_checks},
            {"spend", spend_json(spend)}}},
          {"spent", spend.turns > 0 ? Json(describe(spend)) : Json()},
          {"endpoints", endpoints_json(campaign_status)},
          {"running", std::move(running)}};
}

void write_report_file(const ReportFile& report, const Plan& plan, const CampaignStatus& campaign_status) {
  base::write_atomically(plan.output / report.name, report.text(plan, campaign_status));
}

}  // namespace opsmith::daemon
