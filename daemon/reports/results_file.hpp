#pragma once

#include "base/json.hpp"
#include "daemon/store/campaign_status.hpp"

namespace opsmith::daemon {

inline constexpr const char* kResultsFile = "results.json";

/// Its `summary`.
OrderedJson summary_json(const CampaignStatus& status);
OrderedJson results_json(const CampaignStatus& status);
/// The same as a line of text, with the members of `more` at its end.
std::string results_line(const CampaignStatus& status, const OrderedJson& more);

/// Reads such a file, or that of a folder, for where there is no store. Nothing in it counts as running. Throws if it
/// is not opsmith's.
CampaignStatus read_results_file(const fs::path& place);

}  // namespace opsmith::daemon
