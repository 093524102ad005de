#include "daemon/cli/judging/trace_flags.hpp"

#include <array>

#include "base/text.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/dataset/answer_results.hpp"
#include "daemon/dataset/result_tables.hpp"
#include "daemon/devices/local_leases.hpp"

namespace opsmith::daemon {
namespace {

/// Taken, so that a script written for npu-kernelbench runs, and each answered with why it does nothing.
constexpr auto kWithoutEffect = std::to_array<std::pair<const char*, const char*>>({
    {"--runner", "each solution runs in a jail of its own"},
    {"--work-dir", "OPSMITH_CACHE says where builds go"},
    {"--enable-anti-hack", "every check is always on"},
    {"--compile-timeout", "builds have a fixed limit"},
    {"--config", "seeds are fresh, and the counts of calls are fixed"},
    {"--profile-dir", "profiles are not kept"},
    {"--log-file", "messages go to the terminal and into the traces"},
});

}  // namespace

fs::path file_to_write(const std::string& text, const char* flag, const char* default_name) {
  fs::path path = typed_path(text, flag);
  if (fs::is_directory(path) || text.ends_with('/')) path /= default_name;
  fs::path existing = path.parent_path();
  while (!fs::exists(existing)) existing = existing.parent_path();
  if (!fs::is_directory(existing) || ::access(existing.c_str(), W_OK | X_OK) != 0) {
    throw base::Error("{} {}: {} is not a folder that you can write to", flag, text, existing.native());
  }
  return path;
}

void TraceFlags::declare(Flags& flags) {
  flags.value("--limit", "N", "Judge only each operator's first N workloads");
  flags.value("-o,--output", "FILE", "Write traces.jsonl there, and result.xlsx beside it");
  flags.toggle("--resume", "Keep the results that are in that file, and judge the rest");
  flags.value("--html", "FILE", "Write a report");
  flags.value("--npu", "ID", "The device to run on (0)");
  flags.value("--npu-ids", "LIST", "The devices to share, such as 0,1");
  JudgeFlags::declare(flags, sandbox::Checks::benchmark);
  flags.value("--timeout", "SECONDS", "The same as --eval-timeout");
  for (const auto& flag : kWithoutEffect) flags.value(flag.first, "VALUE", "");
  flags.toggle("-v,--verbose", "");
}

TraceFlags TraceFlags::read(const Flags& flags, bool always_traces) {
  TraceFlags read{JudgeFlags::read(flags, sandbox::Checks::benchmark)};
  if (flags.has("--timeout"))
    read.judging.settings.run_time_limit = std::chrono::seconds(flags.number("--timeout", 0, 1, 10'000'000));
  read.devices = JudgeFlags::read_devices(flags, read.judging.backend, flags.has("--npu-ids") ? "--npu-ids" : "--npu");
  if (flags.has("--limit")) read.limit = flags.number("--limit", 0, 1, 1'000'000'000);
  read.resume = flags.has("--resume");
  if (always_traces || read.resume || flags.has("--output"))
    read.traces = file_to_write(flags.text("--output", "."), "-o", "traces.jsonl");
  if (flags.has("--html")) read.html = file_to_write(flags.text("--html"), "--html", "report.html");
  if (!read.traces.empty() && (read.traces == read.html || read.traces.filename() == "result.xlsx")) {
    throw base::Error("-o {} is where a report goes; give the traces a name such as traces.jsonl",
                      read.traces.native());
  }
  for (const auto& [flag, reason] : kWithoutEffect) {
    if (flags.has(flag)) print_warning(fmt::format("{} has no effect: {}", flag, reason));
  }
  return read;
}

std::unique_ptr<TraceFile> TraceFlags::open_traces() const {
  if (traces.empty()) return nullptr;
  auto file = std::make_unique<TraceFile>(traces, resume);
  for (const std::string& warning : file->warnings()) print_warning(warning);
  return file;
}

Evaluator TraceFlags::evaluator(Machine& machine, TraceFile* file) const {
  const TraceEnvironment environment{machine.backend().has_real_cards() ? machine.card_health().soc : "emulator",
                                     {{"opsmith", OPSMITH_VERSION},
                                      {"python", machine.execution().python.versions()},
                                      {"precision_rule", name_of(judging.settings.precision)}}};
  return {machine.judge(), local_leases(devices), environment, limit, file};
}

void TraceFlags::write_reports(const std::vector<Evaluation>& results, const std::vector<Submission>& unjudged) const {
  if (!traces.empty()) write_spreadsheet(traces.parent_path() / "result.xlsx", result_tables(results));
  if (!traces.empty()) write_answer_results(traces.parent_path(), results);
  if (!html.empty()) base::write_atomically(html, results_page(results, unjudged));
}

void warn_about_sandbox(Machine& machine) {
  if (machine.execution().jail->name() != "bwrap") print_error("Sandbox: " + machine.sandbox_choice());
  for (const std::string& warning : machine.warnings()) print_warning(warning);
}

}  // namespace opsmith::daemon
