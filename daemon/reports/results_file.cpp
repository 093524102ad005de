#include "daemon/reports/results_file.hpp"

#include <algorithm>

#include "base/json_object.hpp"
#include "base/text.hpp"
#include "daemon/reports/estimates.hpp"
#include "daemon/reports/pass_rates.hpp"
#include "daemon/store/status_json.hpp"

namespace opsmith::daemon {
namespace {

OrderedJson sample_json(const StoredSample& sample) {
  const sandbox::Verdict* verdict = sample.result && !sample.due ? &sample.result->verdict : nullptr;
  const char* without_verdict = sample.cancelled ? "CANCELLED" : "PENDING";
  return base::json_object(
      {{"sample", sample.number},
       {"status", verdict != nullptr ? name_of(verdict->status) : without_verdict},
       {"passed_benchmark_checks", sample.passed_benchmark_checks()},
       {"speedup", verdict != nullptr && verdict->speedup ? OrderedJson(*verdict->speedup) : OrderedJson()},
       {"estimate", estimate_and_floor_json(verdict)},
       {"given_kernel", text_or_null(verdict != nullptr ? name_of(sample.result->given_fate) : "")}});
}

OrderedJson operator_json(const OperatorRow& row, const RunInfo& run) {
  OrderedJson samples = OrderedJson::array();
  for (const StoredSample& sample : row.samples) samples.push_back(sample_json(sample));
  return base::json_object({{"id", row.id},
                            {"name", row.name},
                            {"level", row.level},
                            {"status", row.status()},
                            {"passed_samples", row.passed_samples()},
                            {"passed_benchmark_checks", row.passed_benchmark_checks()},
                            {"given_kernel", text_or_null(name_of(row.given_fate()))},
                            {"attempts", row.attempts + row.running},
                            {"rounds", row.rounds()},
                            {"seconds", row.seconds()},
                            {"ended_ms", row.has_verdict() ? OrderedJson(row.result->ended_ms) : OrderedJson()},
                            {"model", (row.result ? row.result->origin : run.origin).model},
                            {"spend", spend_json(row.spend)},
                            {"samples", std::move(samples)},
                            {"verdict", row.result ? to_json(row.result->verdict) : OrderedJson()}});
}

OrderedJson by_k(const std::map<int, double>& pass_at) {
  OrderedJson chances = OrderedJson::object();
  for (const auto& [k, chance] : pass_at) chances[std::to_string(k)] = chance;
  return chances;
}

int small_member(const Json& json, const char* key) {
  return static_cast<int>(base::integer_member(json, key));
}

StoredSample parse_sample(const Json& json) {
  const std::string name = base::text_member(json, "status");
  const std::optional<sandbox::Status> status = sandbox::parse_status(name);
  StoredSample sample{.number = small_member(json, "sample"), .due = !status, .cancelled = name == "CANCELLED"};
  if (!status) return sample;
  Result& result = sample.result.emplace();
  result.verdict.status = *status;
  if (const Json& speedup = base::member(json, "speedup"); speedup.is_number())
    result.verdict.speedup = speedup.get<double>();
  if (const Json& estimate = base::member(json, "estimate"); estimate.is_object())
    result.verdict.estimate = sandbox::Estimate{estimate.at("microseconds"), estimate.at("floor_microseconds")};
  result.given_fate = parse_given_fate(base::text_member(json, "given_kernel"));
  result.passed_benchmark_checks = result.verdict.passed() || base::member(json, "passed_benchmark_checks") == true;
  return sample;
}

OperatorRow parse_operator(const Json& json) {
  OperatorRow row{
      {small_member(json, "level"), small_member(json, "id"), json.at("name"), small_member(json, "attempts")}};
  row.spend = parse_spend(base::member(json, "spend"));
  for (const Json& sample : base::array_member(json, "samples")) row.samples.push_back(parse_sample(sample));
  if (row.samples.empty()) row.samples.push_back(parse_sample(json));
  row.due = std::ranges::any_of(row.samples, &StoredSample::due);
  row.cancelled = std::ranges::any_of(row.samples, &StoredSample::cancelled);
  if (const Json& verdict = base::member(json, "verdict"); verdict.is_object()) {
    const int64_t ended_ms = base::integer_member(json, "ended_ms");
    // A file that a script has merged or trimmed may lack parts of a verdict.
    Json whole = to_json(sandbox::Verdict{});
    whole["status"] = json.at("status");
    whole.update(verdict, true);
    row.result = {.verdict = sandbox::parse_verdict(base::dump(whole)),
                  .rounds = small_member(json, "rounds"),
                  .started_ms = ended_ms - 1000 * base::integer_member(json, "seconds"),
                  .ended_ms = ended_ms,
                  .origin = {.model = base::text_member(json, "model")},
                  .given_fate = parse_given_fate(base::text_member(json, "given_kernel"))};
  } else if (!row.due || row.passed_samples() > 0) {
    throw base::Error("{} has no verdict", base::headline(row.name));
  }
  return row;
}

OrderedJson all_but_operators(const CampaignStatus& status) {
  OrderedJson results = run_json(status.run);
  results["started_ms"] = status.started_ms;
  results["summary"] = summary_json(status);
  return results;
}

}  // namespace

OrderedJson summary_json(const CampaignStatus& status) {
  const PassRates rates = PassRates::of(status.operators);
  OrderedJson summary = totals_json(status.totals());
  summary["pass_at_k"] = by_k(rates.pass_at);
  summary["pass_at_k_benchmark_checks"] = by_k(rates.benchmark_pass_at);
  OrderedJson& shares = summary["share_at_speedup"];
  for (const auto& [speedup, share] : rates.as_fast_as)
    shares[fmt::format("{:g}", speedup)] = {{"operators", share.of_operators}, {"samples", share.of_samples}};
  summary["estimates"] = EstimateSummary::of(status.operators).json();
  return summary;
}

OrderedJson results_json(const CampaignStatus& status) {
  OrderedJson results = all_but_operators(status);
  OrderedJson& operators = results["operators"] = OrderedJson::array();
  for (const OperatorRow& row : status.operators) operators.push_back(operator_json(row, status.run));
  return results;
}

// An operator at a time, since a tree of them all takes several times as long to make and to free.
std::string results_line(const CampaignStatus& status, const OrderedJson& more) {
  std::string text = base::dump(all_but_operators(status));
  text.replace(text.size() - 1, 1, R"(,"operators":[)");
  for (const OperatorRow& row : status.operators)
    text.append(text.ends_with('[') ? "" : ",").append(base::dump(operator_json(row, status.run)));
  text += ']';
  for (const auto& [key, value] : more.items()) text += fmt::format(",{}:{}", base::dump(Json(key)), base::dump(value));
  text += "}\n";
  return text;
}

CampaignStatus read_results_file(const fs::path& place) {
  const fs::path file = fs::is_directory(place) ? place / kResultsFile : place;
  if (!fs::exists(file)) throw base::Error("there is no {}; give a campaign's output folder", file.native());
  const Json results = base::parse_json(base::without_bom(base::read_file(file)), file.native());
  CampaignStatus status{.output = place, .run = parse_run(results)};
  status.started_ms = base::integer_member(results, "started_ms");
  try {
    if (!base::member(results, "summary").is_object() || !base::member(results, "operators").is_array())
      throw base::Error("it lacks a summary or a list of operators");
    for (const Json& op : results.at("operators")) status.operators.push_back(parse_operator(op));
  } catch (const std::exception& failure) {
    throw base::Error("{} is not the results.json of a campaign: {}", file.native(), failure.what());
  }
  status.state = status.state_at_rest();
  return status;
}

}  // namespace opsmith::daemon
