#pragma once

#include "base/files.hpp"
#include "base/json.hpp"

namespace opsmith::daemon {

/// By the summary of a results.json.
bool has_work_left(const Json& summary);

/// Whether a campaign has written its results there.
bool has_results(const fs::path& output);

/// An output folder's results.json, or such a file itself, with `output` and a `state`: running, interrupted or
/// finished. Operators whose run has died are PENDING, unless a sample has passed. Throws if it is not opsmith's.
Json read_results(const fs::path& place);
/// The same as one line of JSON, with `more` members. Far quicker than a dump of the above.
std::string dump_results(const fs::path& place, const Json& more);

}  // namespace opsmith::daemon
