#include "sandbox/execution/worker_run.hpp"

#include "base/headroom.hpp"
#include "base/text.hpp"

namespace opsmith::sandbox {
namespace {

/// Printed before any of the operator's code runs.
constexpr std::string_view kWorkerStarted = "opsmith: worker started\n";

}  // namespace

WorkerRun::WorkerRun(fs::path results_folder, Outcome ending)
    : results(std::move(results_folder)),
      outcome(std::move(ending)),
      started(base::contains(outcome.output, kWorkerStarted)) {
  outcome.output = base::replace_all(outcome.output, kWorkerStarted, "");
}

std::optional<std::string> WorkerRun::failure() const {
  const std::optional<Json> summary = read_record(results, "summary");
  if (!summary)
    return fmt::format("the process {}\n{}", outcome.describe_end(),
                       base::printable(base::clip(base::trim(outcome.output), 2 * base::kKiB)));
  return summary->contains("error") ? std::optional(base::printable(base::text_member(*summary, "error")))
                                    : std::nullopt;
}

DeviceSymptom WorkerRun::symptom() const {
  if (!started) return DeviceSymptom::never_started;
  const std::optional<std::string> error = failure();
  return error ? symptom_of_error(*error) : DeviceSymptom::none;
}

void require_free_disk(const fs::path& folder) {
  if (base::disk_state(folder) == base::DiskState::full) throw base::Error("the disk of {} is full", folder.native());
}

std::optional<Json> read_record(const fs::path& folder, const std::string& name) {
  const std::string file = name + ".json";
  try {
    return base::parse_json(base::read_all(base::open_beneath(folder, file), file, 16 * base::kMiB), file);
  } catch (const base::Error&) {
    return std::nullopt;
  }
}

}  // namespace opsmith::sandbox
