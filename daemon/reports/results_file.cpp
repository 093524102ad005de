#include "daemon/reports/results_file.hpp"

#include "base/json_outline.hpp"
#include "base/text.hpp"
#include "daemon/reports/reports.hpp"
#include "daemon/store/claims.hpp"

namespace opsmith::daemon {
namespace {

std::vector<Claim> claims_in(const fs::path& output) {
  const fs::path store = Plan{.output = output}.store_folder();
  if (::access(store.c_str(), W_OK) != 0) return {};  // A copy, in which nothing runs.
  const base::FileLock alone = lock_folder(store);
  return living_claims(store);
}

// A run that was killed could not say that its operators had stopped.
void correct_for_dead_runs(Json& results, const std::vector<Claim>& claims) {
  Json& summary = results["summary"];
  for (Json& op : results["operators"]) {
    if (base::text_member(op, "status") != "RUNNING") continue;
    const std::string name = base::text_member(op, "name");
    if (std::ranges::any_of(claims, [&](const Claim& claim) { return claim.levels.contains(name); })) continue;
    const auto add = [&](const char* count, int64_t more) {
      summary[count] = base::integer_member(summary, count) + more;
    };
    const bool has_passed = base::integer_member(op, "passed_samples") > 0;
    op["status"] = has_passed ? "PASSED" : "PENDING";
    add("running", -1);
    add(has_passed ? "passed" : "pending", 1);
    if (has_passed) add("passed_benchmark_checks", 1);
  }
}

fs::path results_file_at(const fs::path& place) {
  fs::path file = fs::is_directory(place) ? place / kResultsFile : place;
  if (!fs::exists(file)) throw base::Error("there is no {}; give a campaign's output folder", file.native());
  return file;
}

/// Needs only the name, the status and the passed samples of each operator.
void bring_up_to_date(Json& results, const fs::path& place, const fs::path& file) {
  const auto is_operator = [](const Json& op) {
    return base::member(op, "name").is_string() && base::member(op, "status").is_string();
  };
  if (!base::member(results, "summary").is_object() || !base::member(results, "operators").is_array() ||
      !std::ranges::all_of(results["operators"], is_operator)) {
    throw base::Error("{} is not the results.json of a campaign", file.native());
  }
  const std::vector<Claim> claims = claims_in(file.parent_path());
  correct_for_dead_runs(results, claims);
  if (!results.contains("checks")) results["checks"] = name_of(sandbox::Checks::benchmark);
  results["output"] = place.native();
  results["state"] = !claims.empty() ? "running" : has_work_left(results["summary"]) ? "interrupted" : "finished";
}

}  // namespace

bool has_work_left(const Json& summary) {
  return std::ranges::any_of(std::array{"pending", "running", "samples_left"},
                             [&](const char* count) { return base::integer_member(summary, count) > 0; });
}

bool has_results(const fs::path& output) {
  return fs::exists(output / kResultsFile) && fs::exists(Plan{.output = output}.store_folder());
}

Json read_results(const fs::path& place) {
  const fs::path file = results_file_at(place);
  Json results = base::parse_json(base::without_bom(base::read_file(file)), file.native());
  bring_up_to_date(results, place, file);
  return results;
}

std::string dump_results(const fs::path& place, const Json& more) {
  const fs::path file = results_file_at(place);
  return base::edit_json_file(file, {"operators", {"name", "status", "passed_samples"}}, [&](Json& results) {
    bring_up_to_date(results, place, file);
    results.update(more);
  });
}

}  // namespace opsmith::daemon
