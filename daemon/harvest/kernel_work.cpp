#include "daemon/harvest/kernel_work.hpp"

#include "daemon/campaign/speed.hpp"

namespace opsmith::daemon {

trajectories::Provenance Work::origin_of(const Archive::Version& version) const {
  trajectories::Provenance own = origin;
  take_verdict(*version.verdict, own);
  return own;
}

bool is_verified(const Archive::Version& version) {
  return version.verdict && version.verdict->passed();
}

bool is_wrong(const Archive::Version& version) {
  return !version.files.empty() && (!version.verdict || (!version.verdict->passed() && !version.verdict->undecided()));
}

bool is_faster(const Archive::Version& one, const Archive::Version& other) {
  return one.verdict->speedup && other.verdict->speedup && improves_on(*one.verdict, *other.verdict);
}

std::optional<Work> read_work(Harvest& harvest, const Archive::Entry& entry, const fs::path& benchmark) {
  Sieve& sieve = harvest.sieve;
  Work work{entry.archive->provenance(entry)};
  if (!sieve.passes(sieve.against_origin(work.origin)) || !sieve.passes(sieve.against_model(work.origin.model)))
    return std::nullopt;
  work.versions = entry.archive->versions(entry);
  if (!sieve.filter().takes_stale) {
    std::erase_if(work.versions, [](const Archive::Version& version) {
      return version.verdict && passed_by_slowness(*version.verdict);
    });
  }
  if (work.versions.empty()) {
    sieve.passes("never judged");
    return std::nullopt;
  }
  // One that was cut off has no verdict of its own, and its rounds say how it was judged.
  const auto judged =
      std::ranges::find_if(work.versions, [](const auto& version) { return version.verdict.has_value(); });
  if (!work.origin.totals && judged != work.versions.end()) work.origin = work.origin_of(*judged);
  const std::optional<trajectories::Sources> reference = entry.archive->task(entry, benchmark);
  if (!sieve.passes(reference ? "" : "of an operator that has moved or changed (--benchmark-dir)")) return std::nullopt;
  work.task = trajectories::task_prompt(entry.name, *reference);
  return work;
}

bool admits_row(Harvest& harvest, const std::vector<std::string*>& texts) {
  std::vector<std::string_view> redacted;
  size_t bytes = 0;
  for (std::string* text : texts) {
    harvest.redact(*text);
    bytes += redacted.emplace_back(*text).size();
  }
  return harvest.sieve.passes(harvest.sieve.against_length(bytes)) &&
         harvest.sieve.passes(harvest.sieve.against_repeating(redacted));
}

}  // namespace opsmith::daemon
