#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/export/kernel_work.hpp"
#include "trajectories/import/task_info.hpp"

namespace opsmith::daemon {
namespace {

using trajectories::as_answer;
using trajectories::Provenance;
using Version = StoreReader::Version;

std::string month_of(int64_t ms) {
  return ms > 0 ? base::utc_time(ms, "%Y%m") : "undated";
}

class AscendcExport {
 public:
  explicit AscendcExport(ExportJob& job) : job_(job), filter_(job.filter), set_(job.folder) {}

  void add_work(const Work& work) {
    if (work.origin.language == "triton") return void(filter_.passes("in Triton, and not AscendC"));
    const Version* best = nullptr;
    for (const Version& version : work.versions) {
      if (is_an_answer(version) && (best == nullptr || is_faster(version, *best))) best = &version;
    }
    if (best == nullptr) return void(filter_.passes("without a verified kernel"));
    const Provenance origin = work.origin_of(*best);
    if (!filter_.passes(filter_.reject_by_verdict(origin, false))) return;
    std::string code;
    for (const auto& [path, content] : best->files) code += path.ends_with(".py") ? "" : content + '\n';
    add_row(trajectories::folder_for_kernel(code), trajectories::instruction_row(work.task, as_answer(best->files)),
            origin, month_of(origin.started_ms));

    std::set<trajectories::Sources> repaired;
    for (auto failure = work.versions.begin(); failure != work.versions.end(); ++failure) {
      const auto fix = std::find_if(failure, work.versions.end(), is_an_answer);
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
    if (!job_.is_readable(file, record)) return;
    if (!filter_.passes(record.kind == trajectories::Record::Kind::instruction ? "" : "no row of the AscendC dataset"))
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
          trajectories::TaskInfo::in(row["instruction"].get<std::string>() + '\n' + row["input"].get<std::string>())
              .operator_name;
    if (!filter_.passes(filter_.reject_by_origin(origin))) return;
    if (kind != "doc_data" && (!filter_.passes(filter_.reject_by_verdict(origin, true)) ||
                               !filter_.passes(filter_.reject_by_model(origin.model))))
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

  void add_row(const std::string& kind, OrderedJson row, Provenance origin, const std::string& month) {
    std::vector<std::string*> taught;
    for (const char* key : {"instruction", "input", "output", "system", "history"}) find_texts(row[key], taught);
    if (!admits_row(job_, taught)) return;
    std::vector<std::string*> all;
    find_texts(row, all);
    for (std::string* text : all) {
      if (std::ranges::count(taught, text) == 0) job_.redact(*text);
    }
    // The questions on one passage stay together, as one operator's rows do.
    const OrderedJson& subject = row.contains("source") ? row["source"] : row["input"];
    const trajectories::Placement placement =
        filter_.place(origin.operator_name.empty() ? base::dump(subject) : origin.operator_name);
    job_.redact(origin);
    OrderedJson about = to_json(origin);
    about["split"] = placement.split;
    set_.add(kind, month, row, placement, about);
    job_.count(origin, placement);
  }

  ExportJob& job_;
  ExportFilter& filter_;
  trajectories::InstructionSet set_;
};

}  // namespace

void export_ascendc(ExportJob& job, const fs::path& benchmark, const std::vector<DocumentRow>& documents) {
  AscendcExport rows(job);
  for (const StoreReader::Entry& entry : job.entries()) {
    if (const std::optional<Work> work = read_work(job, entry, benchmark)) rows.add_work(*work);
  }
  for (const DocumentRow& document : documents) rows.add_document(document);
  job.for_each_set([&](const std::vector<fs::path>& files, const trajectories::Manifest& manifest) {
    for (const fs::path& file : files)
      trajectories::read_dataset_file(file, [&](trajectories::Record& record) { rows.merge(file, record, manifest); });
  });
  rows.finish();
}

}  // namespace opsmith::daemon
