#include "daemon/service/service_status.hpp"

#include "daemon/store/status_json.hpp"

namespace opsmith::daemon {
namespace {

template <typename Value>
Json value_or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

template <typename Value>
std::optional<Value> optional_member(const Json& json, const char* key) {
  return base::member(json, key).is_null() ? std::nullopt : std::optional(json.at(key).get<Value>());
}

}  // namespace

CampaignProgress CampaignProgress::of(const Plan& plan, const CampaignStatus& status) {
  CampaignProgress progress{.run = status.run,
                            .totals = status.totals(true),
                            .priority = plan.priority,
                            .share = plan.share,
                            .until_ms = plan.until_ms};
  for (const OperatorRow& row : status.operators) {
    if (row.running > 0) progress.running.push_back({row.name, row.round, row.activity, row.running_since_ms});
  }
  return progress;
}

void to_json(Json& json, const RunningOperator& op) {
  json = {{"name", op.name}, {"round", op.round}, {"activity", op.activity}, {"since_ms", op.since_ms}};
}

void from_json(const Json& json, RunningOperator& op) {
  op = {json.at("name"), json.at("round"), json.at("activity"), json.at("since_ms")};
}

void to_json(Json& json, const CampaignProgress& progress) {
  const agents::Spend& spend = progress.totals.spend;
  json = run_json(progress.run);
  json.update({{"summary", totals_json(progress.totals)},
               {"spent", spend.turns > 0 ? Json(describe(spend)) : Json()},
               {"running", progress.running},
               {"attempts_running", progress.attempts_running},
               {"attempts_queued", progress.attempts_queued},
               {"priority", progress.priority},
               {"share", progress.share},
               {"until_ms", progress.until_ms > 0 ? Json(progress.until_ms) : Json()}});
}

void from_json(const Json& json, CampaignProgress& progress) {
  progress = {parse_run(json),
              parse_totals(json.at("summary")),
              json.at("running"),
              json.at("attempts_running"),
              json.at("attempts_queued"),
              json.at("priority"),
              json.at("share"),
              base::integer_member(json, "until_ms")};
}

void to_json(Json& json, const CampaignListing& listing) {
  json = listing.progress ? Json(*listing.progress) : Json::object();
  json.update({{"id", listing.id},
               {"pid", listing.pid > 0 ? Json(listing.pid) : Json()},
               {"output", listing.output.native()},
               {"state", name_of(listing.state)},
               {"exit_code", value_or_null(listing.exit_code)},
               {"complaint", text_or_null(listing.error)},
               {"waits_because", text_or_null(listing.waits_because)},
               {"log", text_or_null(listing.log)}});
}

void from_json(const Json& json, CampaignListing& listing) {
  listing = {json.at("id"),
             optional_member<int>(json, "pid").value_or(0),
             base::text_member(json, "output"),
             parse_campaign_state(json.at("state")),
             optional_member<int>(json, "exit_code"),
             base::text_member(json, "complaint"),
             base::text_member(json, "waits_because"),
             base::text_member(json, "log")};
  if (json.contains("summary")) listing.progress = json.get<CampaignProgress>();
}

void to_json(Json& json, const DeviceStatus& device) {
  json = {{"id", device.id},
          {"backend", device.backend},
          {"node", text_or_null(device.node)},
          {"job", text_or_null(device.job)},
          {"state", device.state},
          {"ailment", value_or_null(device.health_problem)},
          {"holder", value_or_null(device.holder)},
          {"campaign", device.holder ? Json(device.campaign) : Json()},
          {"leases", device.leases},
          {"busy_seconds", device.busy_seconds}};
}

void from_json(const Json& json, DeviceStatus& device) {
  device = {json.at("id"),
            json.at("backend"),
            base::text_member(json, "node"),
            base::text_member(json, "job"),
            json.at("state"),
            optional_member<std::string>(json, "ailment"),
            optional_member<std::string>(json, "holder"),
            optional_member<int>(json, "campaign").value_or(0),
            json.at("leases"),
            json.at("busy_seconds")};
}

void to_json(Json& json, const LeaseSpan& span) {
  json = {{"device", span.device},
          {"backend", span.backend},
          {"holder", span.holder},
          {"from_ms", span.from_ms},
          {"to_ms", span.to_ms}};
}

void from_json(const Json& json, LeaseSpan& span) {
  span = {json.at("device"), json.at("backend"), json.at("holder"), json.at("from_ms"), json.at("to_ms")};
}

}  // namespace opsmith::daemon
