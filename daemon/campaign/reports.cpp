#include "daemon/campaign/reports.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/campaign/batch_reports.hpp"
#include "daemon/campaign/pass_rates.hpp"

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
         {"status", verdict != nullptr ? name_of(verdict->status) : "PENDING"},
         {"speedup", verdict != nullptr && verdict->speedup ? OrderedJson(*verdict->speedup) : OrderedJson()}});
  }
  return samples;
}

OrderedJson summary_json(const Board& board) {
  const Tally tally = board.tally();
  const PassRates rates = PassRates::of(board.operators);
  OrderedJson summary{{"total", tally.total},
                      {"passed", tally.passed},
                      {"failed", tally.failed},
                      {"running", tally.running},
                      {"pending", tally.pending},
                      {"cancelled", tally.cancelled},
                      {"pass_at_k", OrderedJson::object()},
                      {"share_at_speedup", nullptr},
                      {"spend", spend_json(board.spend())}};
  for (const auto& [k, chance] : rates.pass_at) summary["pass_at_k"][std::to_string(k)] = chance;
  for (const auto& [speedup, share] : rates.as_fast_as) {
    summary["share_at_speedup"][fmt::format("{:g}", speedup)] = {{"operators", share.of_operators},
                                                                 {"samples", share.of_samples}};
  }
  return summary;
}

OrderedJson endpoints_json(const Board& board) {
  OrderedJson endpoints = OrderedJson::array();
  for (const agents::EndpointStatus& endpoint : board.endpoints) {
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

OrderedJson results_json(const Plan& plan, const Board& board) {
  OrderedJson operators = OrderedJson::array();
  for (const OperatorRow& row : board.operators) {
    operators.push_back({{"id", row.id},
                         {"name", row.name},
                         {"level", row.level},
                         {"status", row.status()},
                         {"attempts", row.attempts + row.running},
                         {"rounds", row.rounds()},
                         {"seconds", row.seconds()},
                         {"ended_ms", row.is_settled() ? OrderedJson(row.result->ended_ms) : OrderedJson()},
                         {"model", (row.result ? row.result->origin : plan.origin).model},
                         {"spend", spend_json(row.spend)},
                         {"samples", samples_json(row)},
                         {"verdict", row.result ? to_json(row.result->verdict) : OrderedJson()}});
  }
  return {{"backend", plan.origin.backend},       {"agent", plan.origin.agent},
          {"model", plan.origin.model},           {"paused", text_or_null(board.pause)},
          {"stopped", text_or_null(board.halt)},  {"summary", summary_json(board)},
          {"benchmark", plan.benchmark.native()}, {"started_ms", board.started_ms},
          {"endpoints", endpoints_json(board)},   {"operators", std::move(operators)}};
}

Json glance_json(const Plan& plan, const Board& board) {
  const Tally tally = board.tally(true);
  Json running = Json::array();
  for (const OperatorRow& row : board.operators) {
    if (row.running == 0) continue;
    running.push_back(
        {{"name", row.name}, {"round", row.round}, {"activity", row.activity}, {"since_ms", row.running_since_ms}});
  }
  const agents::Spend spend = board.spend();
  return {{"backend", plan.origin.backend},
          {"agent", plan.origin.agent},
          {"model", plan.origin.model},
          {"priority", plan.priority},
          {"share", plan.share},
          {"until_ms", plan.until_ms > 0 ? Json(plan.until_ms) : Json()},
          {"paused", text_or_null(board.pause)},
          {"stopped", text_or_null(board.halt)},
          {"summary",
           {{"total", tally.total},
            {"passed", tally.passed},
            {"failed", tally.failed},
            {"running", tally.running},
            {"pending", tally.pending},
            {"cancelled", tally.cancelled},
            {"spend", spend_json(spend)}}},
          {"spent", spend.turns > 0 ? Json(describe(spend)) : Json()},
          {"endpoints", endpoints_json(board)},
          {"running", std::move(running)}};
}

void write_reports(const Plan& plan, const Board& board) {
  base::write_atomically(plan.output / kResultsFile, base::dump(results_json(plan, board), 2) + '\n');
  base::write_atomically(plan.output / kBatchReportFile, batch_report(plan, board));
  base::write_atomically(plan.output / kFinalReportFile, final_batch_report(plan, board));
}

}  // namespace opsmith::daemon
