#pragma once

#include "base/json.hpp"
#include "daemon/store/campaign_status.hpp"

// The parts of a status that results.json, the store, the API and our messages all spell alike. A parser reads a
// missing member as empty or zero.
namespace opsmith::daemon {

OrderedJson text_or_null(const std::string& text);

OrderedJson spend_json(const agents::Spend& spend);
agents::Spend parse_spend(const Json& json);

OrderedJson totals_json(const Totals& totals);
Totals parse_totals(const Json& json);

OrderedJson run_json(const RunInfo& run);
RunInfo parse_run(const Json& json);

}  // namespace opsmith::daemon
