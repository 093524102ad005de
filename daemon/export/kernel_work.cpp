#include "daemon/export/kernel_work.hpp"

#include "daemon/attempt/speed.hpp"

namespace opsmith::daemon {

trajectories::Provenance Work::origin_of(const StoreReader::Version& version) const {
  trajectories::Provenance own = origin;
  take_verdict(*version.verdict, own);
  return own;
}

bool is_verified(const StoreReader::Version& version) {
  return version.verdict && version.verdict->passed();
}

bool is_an_answer(const StoreReader::Version& version) {
  return is_verified(version) && !version.is_as_given;
}

bool is_wrong(const StoreReader::Version& version) {
  return !version.files.empty() && (!version.verdict || (!version.verdict->passed() && !version.verdict->undecided()));
}

bool is_faster(const StoreReader::Version& one, const StoreReader::Version& other) {
  return improves_on(*one.verdict, *other.verdict);
}

std::optional<Work> read_work(ExportJob& job, const StoreReader::Entry& entry, const fs::path& benchmark) {
  ExportFilter& filter = job.filter;
  Work work{entry.reader->provenance(entry)};
  if (!filter.passes(filter.reject_by_origin(work.origin)) || !filter.passes(filter.reject_by_model(work.origin.model)))
    return std::nullopt;
  work.versions = entry.reader->versions(entry);
  if (!filter.criteria().takes_stale) {
    std::erase_if(work.versions, [](const StoreReader::Version& version) {
      return version.verdict && passed_by_slowness(*version.verdict);
    });
  }
  if (work.versions.empty()) {
    filter.passes("never judged");
    return std::nullopt;
  }
  // One that was cut off has no verdict of its own, and its rounds say how it was judged.
  const auto judged =
      std::ranges::find_if(work.versions, [](const auto& version) { return version.verdict.has_value(); });
  if (!work.origin.totals && judged != work.versions.end()) work.origin = work.origin_of(*judged);
  const std::optional<trajectories::Sources> reference = entry.reader->task(entry, benchmark);
  if (!filter.passes(reference ? "" : "of an operator that has moved or changed (--benchmark-dir)"))
    return std::nullopt;
  work.task = trajectories::task_prompt(entry.name, *reference, work.origin.language == "triton");
  return work;
}

bool admits_row(ExportJob& job, const std::vector<std::string*>& texts) {
  std::vector<std::string_view> redacted;
  size_t bytes = 0;
  for (std::string* text : texts) {
    job.redact(*text);
    bytes += redacted.emplace_back(*text).size();
  }
  return job.filter.passes(job.filter.reject_by_length(bytes)) &&
         job.filter.passes(job.filter.reject_duplicate(redacted));
}

}  // namespace opsmith::daemon
