#include "daemon/web/comparison.hpp"

#include <fmt/core.h>

#include <map>

#include "daemon/web/overview.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::daemon {
namespace {

// A name gains its level only where two levels have it.
std::pair<int, std::string> identity_of_row(const Json& row) {
  const std::string name = row.at("name");
  return {row.at("level"), name.substr(name.rfind('/') + 1)};
}

std::string standing_of(const Json& row) {
  const std::string status = row.at("status");
  return row.at("speedup").is_null() ? status : fmt::format("{} {:.2f}x", status, row.at("speedup").get<double>());
}

const char* kind_of_change(const Json& before, const Json& after, double tolerance) {
  const bool did_pass = before.at("status") == "PASSED";
  const std::optional<sandbox::Status> status = sandbox::parse_status(base::text_member(after, "status"));
  if (did_pass && (!status || sandbox::Verdict{*status}.undecided())) return "undecided";
  if (did_pass != (after.at("status") == "PASSED")) return did_pass ? "regressed" : "fixed";
  if (before.at("speedup").is_null()) return nullptr;
  if (after.at("speedup").is_null()) return "untimed";
  const double ratio = after.at("speedup").get<double>() / before.at("speedup").get<double>();
  return ratio < 1 - tolerance ? "slower" : ratio > 1 + tolerance ? "faster" : nullptr;
}

}  // namespace

Json compare_results(const Json& baseline, const Json& results, double tolerance) {
  const Overview old(baseline), fresh(results);
  std::map<std::pair<int, std::string>, const Json*> rows;
  for (const Json& row : fresh.rows) rows[identity_of_row(row)] = &row;

  Json changes = Json::array();
  int compared = 0;
  int regressions = 0;
  for (const Json& before : old.rows) {
    const auto found = rows.find(identity_of_row(before));
    const Json* after = found == rows.end() ? nullptr : found->second;
    const char* kind = after == nullptr ? "missing" : kind_of_change(before, *after, tolerance);
    compared += after == nullptr ? 0 : 1;
    if (kind == nullptr) continue;
    regressions += std::string_view(kind) == "regressed" || std::string_view(kind) == "slower" ? 1 : 0;
    changes.push_back({{"name", before.at("name")},
                       {"kind", kind},
                       {"before", standing_of(before)},
                       {"after", after == nullptr ? "" : standing_of(*after)}});
  }
  return {{"baseline", old.head.at("output")}, {"backend", old.head.at("backend")},
          {"model", old.head.at("model")},     {"compared", compared},
          {"regressions", regressions},        {"changes", changes}};
}

}  // namespace opsmith::daemon
