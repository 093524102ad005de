#pragma once

#include "daemon/store/campaign_status.hpp"
#include "daemon/store/claims.hpp"

namespace opsmith::daemon {

/// The store's operators. An open attempt counts as running only if a living run has claimed its operator.
std::vector<OperatorRow> read_operator_rows(Store& store, const std::vector<Claim>& living);

/// Whether a campaign has run there.
bool is_campaign_folder(const fs::path& output);

/// An output folder's status, from its store. A results.json, or a folder whose store is absent or another user's, is
/// read from that file. Throws if `place` is none of these.
CampaignStatus read_status(const fs::path& place);

}  // namespace opsmith::daemon
