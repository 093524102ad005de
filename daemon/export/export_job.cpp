#include "daemon/export/export_job.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "trajectories/datasets/dataset_folder.hpp"
#include "trajectories/samples/check.hpp"

namespace opsmith::daemon {
namespace {

fs::path apart_from(const std::vector<fs::path>& sources, const fs::path& to) {
  for (const fs::path& source : sources) {
    if (!fs::exists(source)) throw base::Error("{} does not exist", source.native());
    const bool is_beside_a_store =
        trajectories::is_output_folder(source) && to != source && !base::is_within(to, source / ".opsmith");
    if (base::is_within(source, to) || (base::is_within(to, source) && !is_beside_a_store))
      throw base::Error("--to {} and the source {} overlap; give another folder", to.native(), source.native());
    if (fs::exists(source / "batch_report.md") && !trajectories::is_output_folder(source))
      throw base::Error("{0} has no store; if the old script wrote it, first run opsmith import {0} --output DIR",
                        source.native());
  }
  return to;
}

/// A campaign's files do not say which model wrote them or how they were judged; its store does.
void refuse_part_of_a_campaign(const fs::path& source, const fs::path& file) {
  std::error_code closed;
  const fs::path real = fs::weakly_canonical(file, closed);
  for (fs::path folder = real.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    // A home directory has a .opsmith too, but no store in it.
    if (!fs::exists(folder / ".opsmith/state.db", closed)) continue;
    const fs::path exported = trajectories::export_above(real);
    if (!exported.empty() && base::is_within(exported, folder)) return;
    throw base::Error(
        "{0} is part of the output folder {1}, whose store has the models and verdicts; give {1} as the source, or "
        "move a set of your own out of it",
        (base::is_within(source, folder) ? source : file).native(), folder.native());
  }
}

}  // namespace

ExportJob::ExportJob(const std::vector<fs::path>& sources, const fs::path& to, ExportCriteria criteria,
                     std::optional<trajectories::Redactor> redactor)
    : filter(std::move(criteria)), folder(apart_from(sources, to)), redactor_(std::move(redactor)) {
  std::set<fs::path> opened;
  for (const fs::path& source : sources) {
    bool has_files = false;
    bool has_outputs = false;
    trajectories::for_each_group(source, [&](const std::vector<fs::path>& files) {
      (fs::is_directory(files[0]) ? has_outputs : has_files) = true;
      if (fs::is_directory(files[0]) && opened.insert(files[0]).second) readers_.emplace_back(files[0]);
      if (!fs::is_directory(files[0])) refuse_part_of_a_campaign(source, files[0]);
    });
    if (has_files) sets_.push_back(source);
    if (!has_files && !has_outputs)
      throw base::Error("{} is no campaign's output, and has no .json, .jsonl or .jsonl.zst file", source.native());
  }
}

std::vector<StoreReader::Entry> ExportJob::entries() {
  std::vector<StoreReader::Entry> entries;
  for (StoreReader& reader : readers_) std::ranges::move(reader.entries(warnings), std::back_inserter(entries));
  std::ranges::stable_sort(entries, [](const StoreReader::Entry& one, const StoreReader::Entry& other) {
    return std::tie(one.level, one.name, other.merit) < std::tie(other.level, other.name, one.merit);
  });
  return entries;
}

void ExportJob::for_each_set(
    const std::function<void(const std::vector<fs::path>&, const trajectories::Manifest&)>& visit) const {
  for (const fs::path& set : sets_) {
    trajectories::Manifest manifest;
    trajectories::for_each_group(set, [&](const std::vector<fs::path>& files) {
      if (fs::is_directory(files[0])) return;
      manifest.open_for(files[0]);
      visit(files, manifest);
    });
  }
}

bool ExportJob::is_readable(const fs::path& file, const trajectories::Record& record) {
  const auto fault = std::ranges::find(record.findings, false, &trajectories::Finding::is_warning);
  if (fault == record.findings.end()) return true;
  warn(fmt::format("{}: {}", trajectories::Checked{file, record.number}.place(), fault->describe()));
  return filter.passes("unreadable");
}

void ExportJob::redact(trajectories::Provenance& origin) {
  redact(origin.message);
  for (std::vector<std::string>* texts : {&origin.skips, &origin.hazards, &origin.notes}) {
    for (std::string& text : *texts) redact(text);
  }
}

void ExportJob::warn(const std::string& text) {
  constexpr size_t kMostWarnings = 10;
  if (warnings.size() <= kMostWarnings)
    warnings.push_back(warnings.size() < kMostWarnings ? text : "there are more like these");
}

void ExportJob::count(const trajectories::Provenance& origin, const trajectories::Placement& placement,
                      size_t samples) {
  written[placement.split] += samples;
  if (origin.is_emulator_only()) emulator_only += samples;
}

}  // namespace opsmith::daemon
