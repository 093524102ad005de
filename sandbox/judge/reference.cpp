#include "sandbox/judge/reference.hpp"

#include <csignal>

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "sandbox/judge/verdict.hpp"
#include "sandbox/judge/worker_run.hpp"

namespace opsmith::sandbox {
namespace {

constexpr uint32_t kFixedSeed = 0;
constexpr size_t kCacheBytes = 16 * base::kGiB;

ReferenceRun open_run(const fs::path& folder, std::shared_ptr<void> owner) {
  ReferenceRun run{folder / "inputs", folder / "expected", {}, std::move(owner)};
  const int64_t count = base::integer_member(read_record(run.expected, "summary").value(), "cases");
  bool any_runs = false;
  for (int64_t i = 0; i < count; ++i) {
    const Json record = read_record(run.expected, std::to_string(i)).value();
    run.cases.push_back({base::headline(base::text_member(record, "inputs"), 300),
                         base::headline(base::text_member(record, "skip"), 300),
                         base::member(record, "quantises") == true, parse_outputs(record)});
    any_runs = any_runs || run.cases.back().skip.empty();
  }
  if (run.cases.empty()) throw Rejection(Status::invalid_reference, "the operator has no cases");
  if (!any_runs) throw Rejection(Status::unsupported, run.cases[0].skip);
  return run;
}

}  // namespace

References::References(const Workshop& workshop, Backend& backend, fs::path scratch, std::chrono::seconds time_limit)
    : workshop_(workshop),
      backend_(backend),
      scratch_(std::move(scratch)),
      time_limit_(time_limit),
      identity_(base::digest(
          {backend.name(), workshop.python.identity(), digest_of_sources(workshop.installation.worker())})),
      cache_(workshop.cache / "references", kCacheBytes) {}

ReferenceRun References::run(const Operator& op, Seed seed, const LeaseSource& leases,
                             const std::stop_token& stop) const {
  if (seed == Seed::fresh) {
    const auto folder = std::make_shared<base::ScratchDir>(scratch_, "reference-");
    compute(op, base::random_seed(), folder->path(), leases, stop);
    return open_run(folder->path(), folder);
  }
  const auto entry = std::make_shared<Cache::Entry>(
      cache_.get(base::digest({op.fingerprint(), identity_}), stop,
                 [&](const fs::path& folder) { compute(op, kFixedSeed, folder, leases, stop); }));
  return open_run(entry->path, entry);
}

void References::compute(const Operator& op, uint32_t seed, const fs::path& folder, const LeaseSource& leases,
                         const std::stop_token& stop) const {
  const fs::path inputs = folder / "inputs";
  const fs::path expected = folder / "expected";
  const auto start_afresh = [&] {
    emptied(inputs);
    emptied(expected);
    fs::permissions(expected, fs::perms::owner_all);  // Where jails share a file system, this keeps candidates out.
  };
  std::vector<std::string> arguments{op.file, inputs, expected, "--seed", std::to_string(seed)};
  const Access access{.readable = op.sources(), .writable = {folder}};

  start_afresh();
  WorkerRun run(expected,
                workshop_.run_on_a_core(workshop_.python.worker("reference", arguments), access, time_limit_, stop),
                time_limit_);
  const Json summary = read_record(expected, "summary").value_or(Json());
  // Stock PyTorch lacks some of the vendor's operators by name, and others for some dtypes, so any failure is tried
  // there.
  if (backend_.has_real_cards() && run.started &&
      (!summary.contains("cases") || base::integer_member(summary, "skipped") > 0)) {
    arguments.emplace_back("--on-card");
    on_a_card(backend_, leases, stop, [&](int device) {
      start_afresh();
      run = {expected, backend_.run_worker(device, "reference", arguments, access, time_limit_, stop), time_limit_};
      return run.sign();
    });
  } else if (summary.contains("needs_card")) {
    throw Rejection(Status::unsupported, "the reference needs a card: " + base::text_member(summary, "needs_card"));
  }

  const std::optional<std::string> failure = run.failure();
  if (!failure) return;
  if (!run.started) throw base::Error("PyTorch did not start in the jail: {}", *failure);
  // A full disk, a busy machine or the kernel's out-of-memory killer says nothing about the operator.
  const Outcome& outcome = run.outcome;
  const bool own_failure =
      outcome.end == Outcome::End::exited || (outcome.end == Outcome::End::signalled && outcome.code != SIGKILL);
  require_free_disk(folder);
  const bool machine_lacks_something =
      base::member(read_record(expected, "summary").value_or(Json()), "machine_at_fault") == true;
  throw Rejection(own_failure && !machine_lacks_something ? Status::invalid_reference : Status::infra_error,
                  "the reference failed: " + *failure);
}

void References::repeat_in_float64(const Operator& op, const ReferenceRun& run, const std::vector<size_t>& cases,
                                   const fs::path& folder, const std::stop_token& stop) const {
  std::vector<std::string> arguments{op.file, run.inputs, folder, "--float64"};
  for (const size_t index : cases) arguments.push_back(std::to_string(index));
  Access access{.readable = op.sources(), .writable = {folder}};
  access.readable.push_back(run.inputs);
  workshop_.run_on_a_core(workshop_.python.worker("reference", arguments), access, time_limit_, stop);
}

}  // namespace opsmith::sandbox
