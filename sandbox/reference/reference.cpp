#include "sandbox/reference/reference.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "sandbox/execution/worker_run.hpp"
#include "sandbox/operators/agent_task_files.hpp"
#include "sandbox/operators/format.hpp"
#include "sandbox/reference/reference_check.hpp"

namespace opsmith::sandbox {
namespace {

constexpr size_t kCacheBytes = 16 * base::kGiB;
constexpr size_t kSharedRunsBytes = 2 * base::kGiB;
constexpr int64_t kNoticeableMs = 30'000;

ReferenceRun open_run(const fs::path& folder, std::shared_ptr<void> owner) {
  const Json summary = read_record(folder / "expected", "summary").value();
  std::vector<std::string> notes = base::array_member(summary, "notes");
  if (const std::vector<std::string> names = base::array_member(summary, "cpu_versions"); !names.empty()) {
    notes.insert(notes.begin(),
                 fmt::format("{}{}, not on the vendor's own", kCpuVersionsNote, base::join(names, ", ")));
  }
  return {folder / "inputs", read_cases(folder / "expected"), summary.at("postprocesses"), std::move(owner),
          std::move(notes)};
}

/// The worker gets the text of the operator's files decoded, so that one reader knows every way of saving them.
std::string describe_for_worker(const Operator& op) try {
  Json lines = Json::array();
  for (const auto& [number, text] : op.case_lines()) lines.push_back({number, text});
  Json description = op.format().describe_for_worker(op);
  description.update({{"file", op.file}, {"cases_name", op.case_file.filename()}, {"lines", std::move(lines)}});
  return base::dump(description);
} catch (const base::Error& failure) {
  throw Rejection(Status::invalid_reference, failure.what());
}

std::set<size_t> held_out_lines(const Operator& op) try {
  std::vector<std::string> texts;
  for (CaseLine& line : op.case_lines()) texts.push_back(std::move(line.text));
  return held_out_cases(texts);
} catch (const base::Error& failure) {
  throw Rejection(Status::invalid_reference, failure.what());
}

[[noreturn]] void reject_reference(const WorkerRun& run, const std::string& failure) {
  if (!run.started) throw base::Error("PyTorch did not start in the jail: {}", failure);
  // A full disk, a busy machine or the kernel's out-of-memory killer says nothing about the operator.
  require_free_disk(run.results);
  const Json summary = read_record(run.results, "summary").value_or(Json());
  if (summary.contains("unsupported")) throw Rejection(Status::unsupported, failure);
  const Outcome& outcome = run.outcome;
  const bool own_failure =
      outcome.end == Outcome::End::exited || (outcome.end == Outcome::End::signalled && !outcome.was_killed());
  throw Rejection(own_failure && base::member(summary, "machine_at_fault") != true ? Status::invalid_reference
                                                                                   : Status::infra_error,
                  summary.contains("bad_file") ? failure : "the reference failed: " + failure);
}

}  // namespace

References::References(const ExecutionContext& execution, Backend& backend, fs::path scratch,
                       std::chrono::seconds time_limit, size_t max_case_bytes, Precision precision)
    : execution_(execution),
      backend_(backend),
      scratch_(std::move(scratch)),
      time_limit_(time_limit),
      max_case_bytes_(max_case_bytes),
      precision_(precision),
      identity_(base::digest(
          {backend.name(), execution.python.identity(), digest_of_sources(execution.installation.worker())})),
      cache_(execution.cache / "references", kCacheBytes),
      shared_runs_(scratch_ / "shared-references", kSharedRunsBytes) {}

ReferenceRun References::run(const Operator& op, Seed seed, const CaseChoice& only, Checks checks,
                             const LeaseSource& leases, const std::stop_token& stop,
                             const std::string& shared_seed) const {
  const Json job{{"seed", seed == Seed::fixed   ? ""
                          : shared_seed.empty() ? base::random_hex(16)
                                                : shared_seed},
                 {"only", only ? Json(*only) : Json()},
                 {"quick", seed == Seed::fixed && !only},
                 {"derives", checks == Checks::thorough},
                 {"exact", precision_ == Precision::cann_bench},
                 {"held_out", held_out_lines(op)},
                 {"max_cases", kMaxCases},
                 {"max_case_bytes", max_case_bytes_},
                 {"shrinks", execution_.shrinks_sizes},
                 {"has_cards", backend_.has_real_cards()}};
  if (seed == Seed::fresh && shared_seed.empty()) {
    const auto folder = std::make_shared<base::ScratchDir>(scratch_, "reference-");
    compute(op, job, folder->path(), leases, stop);
    return open_run(folder->path(), folder);
  }
  const Cache& cache = seed == Seed::fixed ? cache_ : shared_runs_;
  const auto entry = std::make_shared<Cache::Entry>(
      cache.get(base::digest({op.fingerprint(), op.file.native(), identity_, base::dump(job)}), stop,
                [&](const fs::path& folder) { compute(op, job, folder, leases, stop); }));
  return open_run(entry->path, entry);
}

ReferenceRun References::find_large_cases(const Operator& op, const std::stop_token& stop) const {
  const auto folder = std::make_shared<base::ScratchDir>(scratch_, "reference-");
  ReferenceRun found{.inputs = folder->path() / "inputs", .owner = folder};
  const fs::path results = folder->path() / "expected";
  const Json job{{"seed", ""}, {"max_case_bytes", max_case_bytes_}, {"has_cards", false}};
  base::write_file(found.inputs / "operator.json", describe_for_worker(op));
  base::write_file(results / "job.json", base::dump(job));
  const WorkerRun run(
      results, execution_.run_on_a_core(execution_.python.worker("reference", {"large-cases", found.inputs, results}),
                                        {.readable = op.sources(), .writable = {folder->path()}}, time_limit_, stop));
  if (const auto failure = run.failure()) reject_reference(run, *failure);
  const Json summary = read_record(results, "summary").value();
  for (const Json& each : base::array_member(summary, "cases")) {
    found.cases.push_back({.index = found.cases.size(),
                           .inputs = base::headline(base::text_member(each, "inputs"), 300),
                           .input_bytes = static_cast<size_t>(base::integer_member(each, "input_bytes")),
                           .skip = base::headline(base::text_member(each, "skip"), 300)});
  }
  return found;
}

void References::compute(const Operator& op, const Json& job, const fs::path& folder, const LeaseSource& leases,
                         const std::stop_token& stop) const {
  const int64_t started_ms = base::now_ms();
  const fs::path inputs = folder / "inputs";
  const fs::path expected = folder / "expected";
  const std::string description = describe_for_worker(op);
  Json adjusted = job;
  const auto set_up = [&](const fs::path& place) {
    base::write_file(place / "inputs/operator.json", description);
    base::write_file(place / "expected/job.json", base::dump(adjusted));
    // Where jails share a file system, this keeps candidates out.
    fs::permissions(place / "expected", fs::perms::owner_all);
    return Access{.readable = op.sources(), .writable = {place}};
  };

  const Command command = execution_.python.worker("reference", {"expect", inputs, expected});
  WorkerRun run(expected, execution_.run_on_a_core(command, set_up(folder), time_limit_, stop));
  // The reference was not written for the derived sizes, and some of PyTorch trusts its arguments.
  if (job.at("derives") == true && run.outcome.end == Outcome::End::signalled && !run.outcome.was_killed()) {
    for (const fs::path& part : {inputs, expected}) base::remove_tree(part);
    adjusted["resizes"] = false;
    run = {expected, execution_.run_on_a_core(command, set_up(folder), time_limit_, stop)};
  }
  const Json summary = read_record(expected, "summary").value_or(Json());
  // Stock PyTorch lacks some of the vendor's operators by name, and others for some dtypes, so any failure is tried
  // there.
  const bool cpu_will_do = base::member(summary, "beyond_the_cpu") == false || summary.contains("bad_file");
  if (backend_.has_real_cards() && run.started && !cpu_will_do) {
    run_on_device(backend_, leases, stop, [&](int device) {
      // A place for each try, since a worker that was given up for lost may still write.
      const base::ScratchDir place(folder, "on-card-");
      const Outcome outcome = backend_.run_worker(
          device, "reference", {"expect-on-card", place.path() / "inputs", place.path() / "expected"},
          set_up(place.path()), time_limit_, stop);
      for (const fs::path& part : {inputs, expected}) {
        base::remove_tree(part);
        fs::rename(place.path() / part.filename(), part);
      }
      run = {expected, outcome};
      return run.symptom();
    });
  }
  const int64_t ms = base::now_ms() - started_ms;
  base::log(ms < kNoticeableMs ? base::LogLevel::debug : base::LogLevel::info, "the reference ran in {} ms", ms);
  if (const auto failure = run.failure()) reject_reference(run, *failure);
  require_free_disk(folder);
  check_cases(expected);
}

void References::do_task(const Operator& op, const ReferenceRun& run, const std::string& task, const Json& job,
                         const std::vector<fs::path>& readable, const fs::path& folder,
                         const std::stop_token& stop) const {
  Json whole_job = job;
  whole_job["has_cards"] = backend_.has_real_cards();
  base::write_file(folder / "job.json", base::dump(whole_job));
  Access access{.readable = op.sources(), .writable = {folder}};
  access.readable.push_back(run.inputs);
  access.readable.insert(access.readable.end(), readable.begin(), readable.end());
  execution_.run_on_a_core(execution_.python.worker("reference", {task, run.inputs, folder}), access, time_limit_,
                           stop);
}

}  // namespace opsmith::sandbox
