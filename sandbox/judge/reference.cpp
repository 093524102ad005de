#include "sandbox/judge/reference.hpp"

#include <csignal>

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::sandbox {
namespace {

constexpr uint32_t kFixedSeed = 0;
constexpr size_t kCacheBytes = 16 * base::kGiB;

Json read_record(const fs::path& path) {
  return base::parse_json(base::read_file(path), path.native());
}

/// The operator's folder, since it may import a neighbour, and its own files, which may be links out of there.
std::vector<fs::path> sources_of(const Operator& op) {
  std::vector<fs::path> paths{op.file.parent_path()};
  for (const fs::path& file : op.files()) paths.push_back(fs::canonical(file));
  return paths;
}

ReferenceRun open_run(const fs::path& folder, std::shared_ptr<void> owner) {
  ReferenceRun run{folder / "inputs", folder / "expected", {}, std::move(owner)};
  const int64_t count = base::integer_member(read_record(run.expected / "summary.json"), "cases");
  bool any_runs = false;
  for (int64_t i = 0; i < count; ++i) {
    const Json record = read_record(run.expected / fmt::format("{}.json", i));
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

References::References(const Workshop& workshop, fs::path scratch, std::chrono::seconds time_limit)
    : workshop_(workshop),
      scratch_(std::move(scratch)),
      time_limit_(time_limit),
      identity_(base::digest({workshop.python.identity(), digest_of_sources(workshop.installation.worker())})),
      cache_(workshop.cache / "references", kCacheBytes) {}

ReferenceRun References::run(const Operator& op, Seed seed, const std::stop_token& stop) const {
  if (seed == Seed::fresh) {
    const auto folder = std::make_shared<base::ScratchDir>(scratch_, "reference-");
    compute(op, base::random_seed(), folder->path(), stop);
    return open_run(folder->path(), folder);
  }
  const auto entry = std::make_shared<Cache::Entry>(
      cache_.get(base::digest({op.fingerprint(), identity_}), stop,
                 [&](const fs::path& folder) { compute(op, kFixedSeed, folder, stop); }));
  return open_run(entry->path, entry);
}

void References::compute(const Operator& op, uint32_t seed, const fs::path& folder, const std::stop_token& stop) const {
  const fs::path inputs = folder / "inputs";
  const fs::path expected = folder / "expected";
  fs::create_directory(inputs);
  fs::create_directory(expected);
  const Outcome outcome = workshop_.run_on_a_core(
      workshop_.python.worker("reference", {op.file, inputs, expected, "--seed", std::to_string(seed)}),
      {.readable = sources_of(op), .writable = {folder}}, time_limit_, stop);

  const std::string ending = outcome.describe_end() + '\n' + base::clip(outcome.output, 2 * base::kKiB);
  if (!fs::exists(expected / "summary.json")) throw base::Error("PyTorch did not start in the jail: it {}", ending);
  const Json summary = read_record(expected / "summary.json");
  if (summary.contains("needs_card")) {
    throw Rejection(Status::unsupported, "the reference needs a card: " + base::text_member(summary, "needs_card"));
  }
  if (summary.contains("error")) {
    throw Rejection(Status::invalid_reference, "the reference failed: " + base::text_member(summary, "error"));
  }
  if (summary.contains("cases")) return;
  // A full disk, a busy machine or the kernel's out-of-memory killer says nothing about the operator.
  const bool machine_at_fault = outcome.end != Outcome::End::signalled || outcome.code == SIGKILL;
  throw Rejection(machine_at_fault ? Status::infra_error : Status::invalid_reference, "the reference " + ending);
}

void References::repeat_in_float64(const Operator& op, const ReferenceRun& run, const std::vector<size_t>& cases,
                                   const fs::path& folder, const std::stop_token& stop) const {
  std::vector<std::string> arguments{op.file, run.inputs, folder, "--float64"};
  for (const size_t index : cases) arguments.push_back(std::to_string(index));
  Access access{.readable = sources_of(op), .writable = {folder}};
  access.readable.push_back(run.inputs);
  workshop_.run_on_a_core(workshop_.python.worker("reference", arguments), access, time_limit_, stop);
}

}  // namespace opsmith::sandbox
