#include "daemon/export/export_filter.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace opsmith::daemon {

std::string family_of(const std::string& operator_name) {
  static const RE2 kIncidental(R"(^(?:[a-z0-9]+_level\d+_)?\d+_(?:aclnn)?|^aclnn|[_. -])", RE2::Latin1);
  std::string family = base::lower_case(operator_name);
  RE2::GlobalReplace(&family, kIncidental, "");
  return family;
}

bool is_scripted(const std::string& model) {
  return base::contains(base::lower_case(model), "scripted");
}

std::string ExportFilter::reject_by_origin(const trajectories::Provenance& origin) {
  const std::string benchmark = base::lower_case(origin.benchmark);
  benchmarks_.insert(benchmark);
  const bool is_excluded = criteria_.excluded_benchmarks.contains(benchmark) ||
                           criteria_.excluded_families.contains(family_of(origin.operator_name));
  if (is_excluded) return "of an excluded benchmark";
  if (origin.given_kernel == "kept" && !criteria_.takes_given) return "of a given kernel that no agent improved";
  return origin.stale.empty() || criteria_.takes_stale ? "" : origin.stale + " (--include-stale)";
}

std::string ExportFilter::reject_by_checks(const trajectories::Provenance& origin) const {
  if (!criteria_.checks.empty() && criteria_.checks != origin.checks) return "of other checks (--checks)";
  if (!criteria_.socs.empty() && !criteria_.socs.contains(base::lower_case(origin.soc)))
    return origin.soc.empty() ? "of no known chip (--soc)" : "of another chip (--soc)";
  if (origin.cases_passed < criteria_.min_cases) return "with too few passed cases (--min-cases)";
  if (!origin.totals) return criteria_.max_skipped || criteria_.max_hazards ? "with no known totals" : "";
  if (criteria_.max_skipped && origin.totals->skipped > *criteria_.max_skipped)
    return "with skipped cases (--max-skipped)";
  return criteria_.max_hazards && std::ssize(origin.hazards) > *criteria_.max_hazards ? "with hazards (--max-hazards)"
                                                                                      : "";
}

std::string ExportFilter::reject_by_verdict(const trajectories::Provenance& origin, bool is_from_a_set) const {
  const bool is_taken_on_trust =
      is_from_a_set && origin.status == trajectories::kUnjudged && !criteria_.statuses_were_given;
  if (!criteria_.statuses.empty() && !criteria_.statuses.contains(origin.status) && !is_taken_on_trust)
    return fmt::format("{} (--verdict)", origin.status);
  if (!criteria_.backend.empty() && criteria_.backend != origin.backend) return "of another backend (--backend)";
  if (std::string reason = reject_by_checks(origin); !reason.empty()) return reason;
  return reject_by_speed(origin);
}

std::string ExportFilter::reject_by_speed(const trajectories::Provenance& origin) const {
  // With both limits, each kernel is held to the one for the figure that it has.
  if (criteria_.min_speedup > 0 && origin.speedup)
    return *origin.speedup < criteria_.min_speedup ? "too slow (--min-speedup)" : "";
  if (criteria_.max_times_floor > 0 && origin.estimate) {
    const bool is_far = origin.estimate->microseconds > criteria_.max_times_floor * origin.estimate->floor_microseconds;
    return is_far ? "too far above the floor (--max-times-floor)" : "";
  }
  if (criteria_.min_speedup > 0) return "not timed (--min-speedup)";
  return criteria_.max_times_floor > 0 ? "without an estimate (--max-times-floor)" : "";
}

std::string ExportFilter::reject_by_model(const std::string& model) const {
  const auto matches = [&](const std::string& pattern) {
    return pattern == model || ::fnmatch(pattern.c_str(), model.c_str(), FNM_CASEFOLD) == 0;
  };
  if (!criteria_.models.empty() && std::ranges::none_of(criteria_.models, matches)) return "of another model (--model)";
  const bool is_asked_for = criteria_.takes_scripted || std::ranges::count(criteria_.models, model) > 0;
  return is_scripted(model) && !is_asked_for ? "of a scripted model (--include-scripted)" : "";
}

std::string ExportFilter::reject_by_length(size_t bytes, size_t messages) const {
  const int64_t tokens = trajectories::estimate_tokens(bytes);
  const auto count = static_cast<int64_t>(messages);
  if (tokens < criteria_.min_tokens || count < criteria_.min_messages) return "too short";
  const bool is_long = (criteria_.max_tokens > 0 && tokens > criteria_.max_tokens) ||
                       (criteria_.max_messages > 0 && count > criteria_.max_messages);
  return is_long ? "too long" : "";
}

std::string ExportFilter::reject_duplicate(const std::vector<std::string_view>& texts) {
  size_t sum = 0;
  for (const std::string_view text : texts)
    sum = (sum ^ (sum >> 29)) * 0x9E3779B97F4A7C15 + std::hash<std::string_view>()(text);
  return seen_.insert(sum).second ? "" : "a duplicate";
}

bool ExportFilter::passes(const std::string& rejection, size_t count) {
  if (!rejection.empty() && count > 0) left_out_[rejection] += count;
  return rejection.empty();
}

trajectories::Placement ExportFilter::place(const std::string& operator_name) const {
  if (criteria_.validation_share == 0) return {"train", false};
  const auto draw = static_cast<double>(std::stoul(base::digest({family_of(operator_name)}).substr(0, 8), nullptr, 16));
  return {draw / 0x1p32 < criteria_.validation_share ? "validation" : "train", true};
}

}  // namespace opsmith::daemon
