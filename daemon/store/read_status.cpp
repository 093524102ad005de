#include "daemon/store/read_status.hpp"

#include <unistd.h>

#include <algorithm>

#include "daemon/reports/results_file.hpp"
#include "daemon/store/status_json.hpp"

namespace opsmith::daemon {
namespace {

bool is_claimed(const OperatorRow& row, const std::vector<Claim>& living) {
  return std::ranges::any_of(living, [&](const Claim& claim) { return claim.levels.contains(row.name); });
}

// A run writes a result's files a moment after it has stored it. Whoever sees the verdict may look for them.
void hold_back_unpublished(OperatorRow& row) {
  for (StoredSample& sample : row.samples) {
    if (!sample.result || sample.due || sample.result->published) continue;
    row.due = sample.due = true;
    row.attempts -= sample.result->verdict.status == sandbox::Status::infra_error ? 0 : 1;
    row.round = sample.result->rounds;
    if (row.running++ == 0) row.running_since_ms = sample.result->started_ms + sample.result->idle_ms;
  }
}

// Before format 5, only results.json held it.
RunInfo read_run_info(Store& store, const CampaignStatus& status) {
  if (const std::optional<std::string> saved = store.latest_run())
    return parse_run(base::parse_json(*saved, "the stored run"));
  if (fs::is_regular_file(status.output / kResultsFile)) return read_results_file(status.output).run;
  for (const OperatorRow& row : status.operators) {
    if (row.result) return {row.result->origin, name_of(row.result->verdict.checks)};
  }
  return {};
}

}  // namespace

std::vector<OperatorRow> read_operator_rows(Store& store, const std::vector<Claim>& living) {
  std::vector<OperatorRow> rows;
  rows.reserve(store.operator_count());
  store.for_each_operator([&](StoredOperator&& stored) {
    OperatorRow& row = rows.emplace_back(OperatorRow{std::move(stored)});
    if (!is_claimed(row, living)) return;
    row.running = row.open.count;
    row.round = row.open.round;
    row.running_since_ms = row.open.since_ms;
  });
  return rows;
}

bool is_campaign_folder(const fs::path& output) {
  const fs::path folder = Plan{.output = output}.store_folder();
  std::error_code closed;
  return fs::exists(Store::file_in(folder), closed) || (fs::exists(folder) && fs::exists(output / kResultsFile));
}

CampaignStatus read_status(const fs::path& place) {
  const fs::path folder = Plan{.output = place}.store_folder();
  if (::access(Store::file_in(folder).c_str(), R_OK) != 0) return read_results_file(place);

  // Nothing runs in a read-only copy. Elsewhere the lock also waits for a store that is being created.
  std::optional<base::FileLock> alone;
  if (::access(folder.c_str(), W_OK) == 0) alone = lock_folder(folder);
  const std::vector<Claim> living = alone ? living_claims(folder) : std::vector<Claim>();
  Store store(folder, Store::ReadOnly());
  alone.reset();

  CampaignStatus status{.output = place, .operators = read_operator_rows(store, living)};
  status.started_ms = store.started_ms();
  status.run = read_run_info(store, status);
  for (OperatorRow& row : status.operators) {
    if (status.run.unwritten.empty() && is_claimed(row, living)) hold_back_unpublished(row);
  }
  status.state = living.empty()             ? status.state_at_rest()
                 : status.operators.empty() ? CampaignState::starting
                                            : CampaignState::running;
  return status;
}

}  // namespace opsmith::daemon
