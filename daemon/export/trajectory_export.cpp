#include <re2/re2.h>

#include <algorithm>
#include <future>

#include "base/text.hpp"
#include "daemon/export/export_job.hpp"
#include "trajectories/datasets/dataset_folder.hpp"
#include "trajectories/import/task_info.hpp"
#include "trajectories/samples/augment.hpp"

namespace opsmith::daemon {
namespace {

using trajectories::AgentRun;
using trajectories::Finding;
using trajectories::Role;
using trajectories::TrainingSample;

constexpr size_t kRunsABatch = 8;
constexpr const char* kUnfinished = "cut off in a tool call (--include-unfinished)";

std::unique_ptr<trajectories::Format> make_format(trajectories::ExportFolder& folder,
                                                  const TrajectoryOptions& options) {
  return std::ranges::find(trajectories::trajectory_formats(), options.format, &trajectories::FormatEntry::name)
      ->make(folder, options.collection);
}

std::vector<std::string_view> words_of(const TrainingSample& sample) {
  std::vector<std::string_view> words;
  for (const trajectories::Message& message : sample.messages) {
    words.emplace_back(message.content);
    for (const trajectories::ToolCall& call : message.calls) words.insert(words.end(), {call.name, call.arguments});
  }
  return words;
}

/// Of a file that no manifest lists: from its name, its folder and its prompt.
trajectories::Provenance guess_origin(const fs::path& file, const trajectories::Record& record) {
  static const RE2 kLevelFolder(R"(level_?(\d{1,3}))");
  const auto& messages = record.sample.messages;
  const auto prompt = std::ranges::find(messages, Role::user, &trajectories::Message::role);
  const trajectories::TaskInfo words = trajectories::TaskInfo::in(prompt == messages.end() ? "" : prompt->content);
  trajectories::Provenance origin{words.operator_name, words.level, words.benchmark};
  if (record.number == 0) origin.operator_name = trajectories::SampleName(file).operator_name;
  const std::string folder = file.parent_path().filename();
  RE2::FullMatch(folder, kLevelFolder, &origin.level);
  if (std::tm day = {}; folder.size() == 8 && ::strptime(folder.c_str(), "%Y%m%d", &day) == folder.c_str() + 8) {
    origin.started_ms = int64_t{::timegm(&day)} * 1000;
    origin.collection = trajectories::safe_in_a_name(file.parent_path().parent_path().filename());
  }
  if (folder == "fail") origin.status = "FAILED";  // The old pipeline's.
  return origin;
}

class TrajectoryExport {
 public:
  TrajectoryExport(ExportJob& job, const TrajectoryOptions& options)
      : job_(job), filter_(job.filter), options_(options), format_(make_format(job.folder, options)) {}

  void run() {
    add_recorded_runs();
    job_.for_each_set([this](const std::vector<fs::path>& files, const trajectories::Manifest& manifest) {
      for (const fs::path& file : files)
        trajectories::read_dataset_file(file, [&](trajectories::Record& record) { gather(file, record, manifest); });
      flush();
    });
    format_->finish();
    if (options_.format == "cleaned" && unjudged_ > 0) {
      job_.warnings.push_back(fmt::format(
          "{} went to fail/ for having no verdict; pass/ takes only PASSED runs. To keep a set without verdicts as it "
          "is, give --format agent_dataset",
          base::count_of(unjudged_, "sample")));
    }
  }

 private:
  bool admits(const trajectories::Provenance& origin, bool is_from_a_set, size_t count) {
    return filter_.passes(filter_.reject_by_origin(origin), count) &&
           filter_.passes(filter_.reject_by_verdict(origin, is_from_a_set), count);
  }

  /// Another thread rebuilds a batch while this one writes the batch before. They take turns at the archives.
  void add_recorded_runs() {
    struct Recorded {
      const StoreReader::Entry* entry;
      trajectories::Provenance origin;
      trajectories::AttemptSamples found;
    };
    using Batch = std::vector<Recorded>;
    const auto rebuild = [takes_unfinished = filter_.criteria().takes_unfinished](Batch batch) {
      for (Recorded& run : batch) run.found = run.entry->reader->samples(*run.entry, takes_unfinished);
      return batch;
    };
    const std::vector<StoreReader::Entry> entries = job_.entries();
    Batch rebuilt;
    for (auto entry = entries.begin(); entry != entries.end() || !rebuilt.empty();) {
      Batch next;
      for (; entry != entries.end() && next.size() < kRunsABatch; ++entry) {
        trajectories::Provenance origin = entry->reader->provenance(*entry);
        if (admits(origin, false, 1)) next.push_back({&*entry, std::move(origin)});
      }
      std::future<Batch> rebuilding = std::async(std::launch::async, rebuild, std::move(next));
      for (auto& [source, origin, found] : rebuilt) {
        filter_.passes("with a broken ending that cannot be cut", found.with_another_kernel);
        filter_.passes(kUnfinished, found.unfinished);
        const bool is_recorded = found.samples.size() + found.with_another_kernel + found.unfinished > 0;
        if (filter_.passes(is_recorded ? "" : "without a recorded conversation"))
          add({std::move(origin), std::move(found.samples)});
      }
      rebuilt = rebuilding.get();
    }
  }

  /// Puts a run that an earlier export or another tool wrote together again.
  void gather(const fs::path& file, trajectories::Record& record, const trajectories::Manifest& manifest) {
    if (!job_.is_readable(file, record)) return;
    if (!filter_.passes(record.kind == trajectories::Record::Kind::trajectory ? "" : "no trajectory")) return;
    const Json entry = manifest.find(file, record.number);
    const int64_t number = base::integer_member(entry, "run", record.number == 0 ? 0 : -1);
    if (number < 0 || number != gathered_number_) flush();
    gathered_number_ = number;
    if (gathered_.samples.empty())
      gathered_.provenance = entry.is_null() ? guess_origin(file, record) : trajectories::parse_provenance(entry);
    if (record.number == 0) record.sample.suffix = trajectories::SampleName(file).suffix;
    if (!entry.is_null()) manifest.restore(entry, record.sample);
    // The same sample may be there under two endings.
    while (std::ranges::count(gathered_.samples, record.sample.suffix, &TrainingSample::suffix) > 0)
      record.sample.suffix += "__2";
    gathered_.samples.push_back(std::move(record.sample));
  }

  void flush() {
    AgentRun run = std::exchange(gathered_, {});
    if (!run.samples.empty() && admits(run.provenance, true, run.samples.size())) add(std::move(run));
  }

  std::string against(const TrainingSample& sample, const trajectories::Provenance& origin) {
    std::string reason =
        filter_.reject_by_model(sample.model().empty() || is_scripted(origin.model) ? origin.model : sample.model());
    if (reason.empty()) reason = filter_.reject_by_length(sample.bytes(), sample.messages.size());
    if (!reason.empty() || options_.format == "cleaned") return reason;
    for (const Finding& fault : find_faults(sample)) {
      const bool is_only_cut_off = fault.rule == "unanswered" && fault.message == sample.messages.size();
      if (is_only_cut_off && filter_.criteria().takes_unfinished) continue;
      if (is_only_cut_off) return kUnfinished;
      job_.warn(fmt::format("{}{}: {}", origin.operator_name, sample.suffix, fault.describe()));
      return "against the rule " + fault.rule;
    }
    return "";
  }

  void add(AgentRun run) {
    job_.redact(run.provenance);
    std::vector<TrainingSample> fit;
    for (TrainingSample& sample : run.samples) {
      add_stand_in_system(sample, options_.system);
      if (!filter_.passes(against(sample, run.provenance))) continue;
      job_.redact(sample);
      if (filter_.passes(filter_.reject_duplicate(words_of(sample)))) fit.push_back(std::move(sample));
    }
    run.samples = std::move(fit);
    write(run, 0);
    for (int number = 1; number <= options_.augment; ++number) {
      AgentRun variant{run.provenance};
      for (TrainingSample& sample : variant_of(run, number)) {
        const bool is_new = filter_.reject_duplicate(words_of(sample)).empty();
        if (filter_.passes(is_new ? "" : "a variant with no path or device to change"))
          variant.samples.push_back(std::move(sample));
      }
      write(variant, number);
    }
  }

  void write(const AgentRun& run, int variant) {
    if (run.samples.empty()) return;
    trajectories::Placement placement = filter_.place(run.provenance.operator_name);
    placement.run = ++runs_;
    placement.variant = variant;
    format_->add(run, placement);
    if (run.provenance.status == trajectories::kUnjudged) unjudged_ += run.samples.size();
    job_.count(run.provenance, placement, run.samples.size());
  }

  ExportJob& job_;
  ExportFilter& filter_;
  const TrajectoryOptions& options_;
  std::unique_ptr<trajectories::Format> format_;
  size_t runs_ = 0;
  size_t unjudged_ = 0;
  AgentRun gathered_;
  int64_t gathered_number_ = 0;
};

}  // namespace

void export_trajectories(ExportJob& job, const TrajectoryOptions& options) {
  TrajectoryExport(job, options).run();
}

}  // namespace opsmith::daemon
