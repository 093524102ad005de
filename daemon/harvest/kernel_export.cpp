#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"
#include "daemon/campaign/speed.hpp"
#include "daemon/harvest/harvest.hpp"
#include "daemon/harvest/task_words.hpp"
#include "trajectories/dataset_file.hpp"

namespace opsmith::daemon {
namespace {

using trajectories::as_answer;
using trajectories::Provenance;
using Version = Archive::Version;

/// An attempt's judged sources, with the task that they answer.
struct Work {
  Provenance origin;
  std::string task;
  std::vector<Version> versions;

  /// With that version's verdict in place of the attempt's.
  Provenance origin_of(const Version& version) const {
    Provenance own = origin;
    own.status = name_of(version.verdict->status);
    own.speedup = version.verdict->speedup;
    own.cases_passed = version.verdict->cases.passed;
    own.cases_failed = version.verdict->cases.failed;
    return own;
  }
};

bool is_verified(const Version& version) {
  return version.verdict && version.verdict->passed();
}

/// Not one that the judge could not decide.
bool is_wrong(const Version& version) {
  return !version.files.empty() && (!version.verdict || (!version.verdict->passed() && !version.verdict->undecided()));
}

bool is_faster(const Version& one, const Version& other) {
  return one.verdict->speedup && other.verdict->speedup && improves_on(*one.verdict, *other.verdict);
}

std::optional<Work> read_work(Harvest& harvest, const Archive::Entry& entry, const fs::path& benchmark) {
  Sieve& sieve = harvest.sieve;
  Work work{entry.archive->provenance(entry)};
  if (!sieve.passes(sieve.against_origin(work.origin)) || !sieve.passes(sieve.against_model(work.origin.model)))
    return std::nullopt;
  work.versions = entry.archive->versions(entry);
  if (work.versions.empty()) {
    sieve.passes("never judged");
    return std::nullopt;
  }
  const std::optional<trajectories::Sources> reference = entry.archive->task(entry, benchmark);
  if (!sieve.passes(reference ? "" : "of an operator that has moved or changed (--benchmark-dir)")) return std::nullopt;
  work.task = trajectories::task_prompt(entry.name, *reference);
  return work;
}

/// Redacts the texts, and says whether their row goes in.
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

std::string month_of(int64_t ms) {
  return ms > 0 ? trajectories::utc_time(ms, "%Y%m") : "undated";
}

class AscendcExport {
 public:
  explicit AscendcExport(Harvest& harvest) : harvest_(harvest), sieve_(harvest.sieve), set_(harvest.folder) {}

  void add_work(const Work& work) {
    const Version* best = nullptr;
    for (const Version& version : work.versions) {
      if (is_verified(version) && (best == nullptr || is_faster(version, *best))) best = &version;
    }
    if (best == nullptr) return void(sieve_.passes("without a verified kernel"));
    const Provenance origin = work.origin_of(*best);
    if (!sieve_.passes(sieve_.against_verdict(origin, false))) return;
    std::string code;
    for (const auto& [path, content] : best->files) code += path.ends_with(".py") ? "" : content + '\n';
    add_row(trajectories::folder_for_kernel(code), trajectories::instruction_row(work.task, as_answer(best->files)),
            origin, month_of(origin.started_ms));

    std::set<trajectories::Sources> repaired;
    for (auto failure = work.versions.begin(); failure != work.versions.end(); ++failure) {
      const auto fix = std::find_if(failure, work.versions.end(), is_verified);
      if (!is_wrong(*failure) || fix == work.versions.end() || fix->files == failure->files ||
          !repaired.insert(failure->files).second)
        continue;
      add_row("flywheel",
              trajectories::instruction_row(trajectories::repair_prompt(work.task, failure->files, failure->feedback),
                                            as_answer(fix->files)),
              work.origin_of(*fix), month_of(origin.started_ms));
    }
  }

  void add_document(const DocumentRow& document) {
    OrderedJson row = trajectories::instruction_row(document.question, document.answer);
    row["source"] = {{"file", document.file}, {"passage", document.passage}};
    row["model_written"] = true;
    row["model"] = document.model;
    add_row("doc_data", row, {.model = document.model, .started_ms = document.at_ms}, month_of(document.at_ms));
  }

  void merge(const fs::path& file, const trajectories::Record& record, const trajectories::Manifest& manifest) {
    static const RE2 kMonth(R"(^(\d{6})_)");
    if (const auto fault = std::ranges::find(record.findings, false, &trajectories::Finding::is_warning);
        fault != record.findings.end()) {
      harvest_.warn(fmt::format("{}:{}: {}", file.native(), record.number, fault->describe()));
      return void(sieve_.passes("unreadable"));
    }
    if (!sieve_.passes(record.kind == trajectories::Record::Kind::instruction ? "" : "no row of the AscendC dataset"))
      return;
    const OrderedJson row = OrderedJson::parse(record.row);
    const std::string output = row["output"];
    std::string kind = file.parent_path().filename();
    if (std::ranges::find(trajectories::kRowFolders, kind) == trajectories::kRowFolders.end())
      kind = base::contains(output, "__aicore__") ? trajectories::folder_for_kernel(output) : "doc_data";
    const Json entry = manifest.find(file, record.number);
    Provenance origin = trajectories::parse_provenance(entry);
    if (entry.is_null())
      origin.operator_name =
          TaskWords::in(row["instruction"].get<std::string>() + '\n' + row["input"].get<std::string>()).operator_name;
    if (!sieve_.passes(sieve_.against_origin(origin))) return;
    if (kind != "doc_data" &&
        (!sieve_.passes(sieve_.against_verdict(origin, true)) || !sieve_.passes(sieve_.against_model(origin.model))))
      return;
    std::string month = month_of(origin.started_ms);
    RE2::PartialMatch(file.filename().native(), kMonth, &month);
    add_row(kind, row, origin, month);
  }

  void finish() { set_.finish(); }

 private:
  static void find_texts(OrderedJson& value, std::vector<std::string*>& texts) {
    if (value.is_string()) texts.push_back(value.get_ptr<std::string*>());
    if (!value.is_structured()) return;
    for (OrderedJson& item : value) find_texts(item, texts);
  }

  void add_row(const std::string& kind, OrderedJson row, const Provenance& origin, const std::string& month) {
    std::vector<std::string*> taught;
    for (const char* key : {"instruction", "input", "output", "system", "history"}) find_texts(row[key], taught);
    if (!admits_row(harvest_, taught)) return;
    std::vector<std::string*> all;
    find_texts(row, all);
    for (std::string* text : all) {
      if (std::ranges::count(taught, text) == 0) harvest_.redact(*text);
    }
    // The questions on one passage stay together, as one operator's rows do.
    const OrderedJson& subject = row.contains("source") ? row["source"] : row["input"];
    const trajectories::Placing placing =
        sieve_.place(origin.operator_name.empty() ? base::dump(subject) : origin.operator_name);
    OrderedJson about = to_json(origin);
    about["split"] = placing.split;
    set_.add(kind, month, row, placing, about);
    harvest_.count(origin, placing);
  }

  Harvest& harvest_;
  Sieve& sieve_;
  trajectories::InstructionSet set_;
};

/// The best kernel for a task, over each that failed and each that is slower.
void add_pairs(Harvest& harvest, trajectories::PreferenceSet& set, const std::vector<Work>& works) {
  const Work* winner = nullptr;
  const Version* best = nullptr;
  std::set<trajectories::Sources> right;
  for (const Work& work : works) {
    for (const Version& version : work.versions) {
      if (!is_verified(version)) continue;
      right.insert(version.files);
      if (!harvest.sieve.against_verdict(work.origin_of(version), false).empty() ||
          (best != nullptr && !is_faster(version, *best)))
        continue;
      winner = &work;
      best = &version;
    }
  }
  if (best == nullptr) return void(harvest.sieve.passes("without a kernel to prefer", works.size()));
  const Provenance origin = winner->origin_of(*best);
  const trajectories::Placing placing = harvest.sieve.place(origin.operator_name);
  std::set<trajectories::Sources> paired{best->files};
  for (const Work& work : works) {
    for (const Version& version : work.versions) {
      const bool is_slower = is_verified(version) && is_faster(*best, version);
      const bool is_worse = is_slower || (is_wrong(version) && !right.contains(version.files));
      if (!is_worse || !paired.insert(version.files).second) continue;
      std::string prompt = work.task;
      std::string chosen = as_answer(best->files);
      std::string rejected = as_answer(version.files);
      if (!admits_row(harvest, {&prompt, &chosen, &rejected})) continue;
      const char* reason = is_slower ? "faster" : "passed";
      OrderedJson about = to_json(origin);
      about.update({{"split", placing.split},
                    {"reason", reason},
                    {"rejected_status", version.verdict ? name_of(version.verdict->status)
                                                        : version.feedback.substr(0, version.feedback.find(' '))},
                    {"rejected_speedup", is_slower ? OrderedJson(*version.verdict->speedup) : OrderedJson()}});
      set.add({{"prompt", prompt},
               {"chosen", chosen},
               {"rejected", rejected},
               {"meta",
                {{"operator", origin.operator_name},
                 {"reason", reason},
                 {"backend", origin.backend},
                 {"emulator_only", origin.is_emulator_only()}}}},
              placing, about);
      harvest.count(origin, placing);
    }
  }
}

}  // namespace

void export_ascendc(Harvest& harvest, const fs::path& benchmark, const std::vector<DocumentRow>& documents) {
  AscendcExport rows(harvest);
  for (const Archive::Entry& entry : harvest.entries()) {
    if (const std::optional<Work> work = read_work(harvest, entry, benchmark)) rows.add_work(*work);
  }
  for (const DocumentRow& document : documents) rows.add_document(document);
  harvest.for_each_set([&](const std::vector<fs::path>& files, const trajectories::Manifest& manifest) {
    for (const fs::path& file : files)
      trajectories::read_dataset_file(file, [&](trajectories::Record& record) { rows.merge(file, record, manifest); });
  });
  rows.finish();
}

void export_preferences(Harvest& harvest, const fs::path& benchmark) {
  harvest.for_each_set([](const std::vector<fs::path>& files, const trajectories::Manifest&) {
    throw base::Error("--format preference needs campaigns' output folders, and {} is a training set's file",
                      files[0].native());
  });
  trajectories::PreferenceSet set(harvest.folder);
  const std::vector<Archive::Entry> entries = harvest.entries();
  for (auto entry = entries.begin(); entry != entries.end();) {
    // Only answers to the same words, judged by the same backend, are compared.
    std::map<std::pair<std::string, std::string>, std::vector<Work>> rivals;
    for (const auto first = entry; entry != entries.end() && entry->level == first->level && entry->name == first->name;
         ++entry) {
      std::optional<Work> work = read_work(harvest, *entry, benchmark);
      if (!work) continue;
      std::vector<Work>& works = rivals[{work->task, work->origin.backend}];
      works.push_back(std::move(*work));
    }
    for (const auto& [task, works] : rivals) add_pairs(harvest, set, works);
  }
  set.finish();
}

}  // namespace opsmith::daemon
