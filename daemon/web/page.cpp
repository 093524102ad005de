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

std::string report_page(const Json& results, const Json& comparison) {
  Overview overview(results);
  for (size_t index = 0; Json& row : overview.rows) {
    const Json& op = results.at("operators").at(index++);
    row["verdict"] = base::member(op, "verdict");
    if (op.contains("workloads")) row["workloads"] = op.at("workloads");
  }
  return page_with(
      {{"campaign", overview.campaign()}, {"operators", std::move(overview.rows)}, {"comparison", comparison}});
}

std::string_view openapi_document() {
  return assets::kOpenApi;
}

}  // namespace opsmith::daemon
