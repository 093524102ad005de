#include <algorithm>

#include "base/error.hpp"
#include "daemon/attempt/speed.hpp"
#include "daemon/export/kernel_work.hpp"

namespace opsmith::daemon {
namespace {

using trajectories::as_answer;
using trajectories::Provenance;
using Version = StoreReader::Version;

/// The best kernel for a task, over each that failed and each that is slower.
void add_pairs(ExportJob& job, trajectories::PreferenceSet& set, const std::vector<Work>& works) {
  const Work* winner = nullptr;
  const Version* best = nullptr;
  std::set<trajectories::Sources> right;
  for (const Work& work : works) {
    for (const Version& version : work.versions) {
      if (!is_verified(version)) continue;
      right.insert(version.files);
      if (!is_an_answer(version) || !job.filter.reject_by_verdict(work.origin_of(version), false).empty() ||
          (best != nullptr && !is_faster(version, *best)))
        continue;
      winner = &work;
      best = &version;
    }
  }
  if (best == nullptr) return void(job.filter.passes("without a kernel to prefer", works.size()));
  Provenance origin = winner->origin_of(*best);
  job.redact(origin);
  const trajectories::Placement placement = job.filter.place(origin.operator_name);
  const trajectories::EstimatedTime estimate = origin.estimate.value_or(trajectories::EstimatedTime());
  std::set<trajectories::Sources> paired{best->files};
  for (const Work& work : works) {
    for (const Version& version : work.versions) {
      const bool is_slower = is_verified(version) && is_surely_faster(*best->verdict, *version.verdict);
      const bool is_worse = is_slower || (is_wrong(version) && !right.contains(version.files));
      if (!is_worse || !paired.insert(version.files).second) continue;
      std::string prompt = work.task;
      std::string chosen = as_answer(best->files);
      std::string rejected = as_answer(version.files);
      if (!admits_row(job, {&prompt, &chosen, &rejected})) continue;
      const char* reason = !is_slower ? "passed" : origin.speedup ? "faster" : "estimated_faster";
      const OrderedJson of_rejected = is_slower ? to_json(work.origin_of(version)) : to_json(Provenance());
      OrderedJson about = to_json(origin);
      about.update({{"split", placement.split},
                    {"reason", reason},
                    {"rejected_status", version.verdict ? name_of(version.verdict->status)
                                                        : version.feedback.substr(0, version.feedback.find(' '))},
                    {"rejected_speedup", of_rejected["speedup"]},
                    {"rejected_estimate", of_rejected["estimate"]}});
      set.add({{"prompt", prompt},
               {"chosen", chosen},
               {"rejected", rejected},
               {"meta",
                {{"operator", origin.operator_name},
                 {"reason", reason},
                 {"backend", origin.backend},
                 {"emulator_only", origin.is_emulator_only()},
                 {"estimate_us", estimate.microseconds},
                 {"floor_us", estimate.floor_microseconds}}}},
              placement, about);
      job.count(origin, placement);
    }
  }
}

}  // namespace

void export_preferences(ExportJob& job, const fs::path& benchmark) {
  job.for_each_set([](const std::vector<fs::path>& files, const trajectories::Manifest&) {
    throw base::Error("--format preference needs campaigns' output folders, and {} is a training set's file",
                      files[0].native());
  });
  trajectories::PreferenceSet set(job.folder);
  const std::vector<StoreReader::Entry> entries = job.entries();
  for (auto entry = entries.begin(); entry != entries.end();) {
    // Only answers to the same words, judged by the same backend and criteria, are compared.
    std::map<std::vector<std::string>, std::vector<Work>> rivals;
    for (const auto first = entry; entry != entries.end() && entry->level == first->level && entry->name == first->name;
         ++entry) {
      std::optional<Work> work = read_work(job, *entry, benchmark);
      if (!work) continue;
      const Provenance& origin = work->origin;
      std::vector<Work>& works = rivals[{work->task, origin.backend, origin.precision_rule, origin.checks, origin.soc}];
      works.push_back(std::move(*work));
    }
    for (const auto& [task, works] : rivals) add_pairs(job, set, works);
  }
  set.finish();
}

}  // namespace opsmith::daemon
