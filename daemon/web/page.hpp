#pragma once

#include <string>

#include "base/json.hpp"

namespace opsmith::daemon {

/// The status page, whole. It asks the API beside it for its facts.
std::string live_page();
/// The same page with the facts of a results.json inside it, and with those of a comparison unless that is null.
std::string report_page(const Json& results, const Json& comparison = {});

std::string_view openapi_document();

}  // namespace opsmith::daemon
