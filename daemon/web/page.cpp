#include "daemon/web/page.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"
#include "daemon/web/overview.hpp"
#include "web_assets.hpp"

namespace opsmith::daemon {
namespace {

std::string page_with(const Json& report) {
  // With no "<" in it, no text can end the element that holds it.
  return base::fill_template(assets::kHtml, {{"nonce", base::random_hex(16)},
                                             {"style", std::string(assets::kStyle)},
                                             {"script", std::string(assets::kScript)},
                                             {"report", base::replace_all(base::dump(report), "<", "\\u003c")}});
}

}  // namespace

std::string live_page() {
  return page_with(nullptr);
}

std::string report_page(const CampaignStatus& status, const Json& comparison, const Json& workloads) {
  Overview overview(status);
  for (size_t index = 0; index < status.operators.size(); ++index) {
    const std::optional<Result>& result = status.operators[index].result;
    overview.rows[index]["verdict"] = result ? Json(to_json(result->verdict)) : Json();
    if (!workloads.is_null()) overview.rows[index]["workloads"] = workloads.at(index);
  }
  return page_with(
      {{"campaign", overview.campaign()}, {"operators", std::move(overview.rows)}, {"comparison", comparison}});
}

std::string_view openapi_document() {
  return assets::kOpenApi;
}

}  // namespace opsmith::daemon
