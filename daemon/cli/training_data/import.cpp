#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/campaign/selection.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/judging/trace_flags.hpp"
#include "daemon/devices/local_leases.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/export/store_reader.hpp"
#include "daemon/import/batch_report.hpp"
#include "daemon/import/legacy_sources.hpp"
#include "daemon/import/old_output.hpp"
#include "daemon/interruptible.hpp"
#include "daemon/setup/agent_options.hpp"
#include "trajectories/export/manifest.hpp"
#include "trajectories/import/importers.hpp"

namespace opsmith::daemon {
namespace {

/// A store in the folder would hide a training set's files, or a source's, from later commands.
fs::path checked_output(const Flags& flags) {
  fs::path output = typed_path(flags.required("--output"), "--output");
  const auto refuse = [&](const char* what) {
    throw base::Error("--output {} is {}; give another folder", output.native(), what);
  };
  if (!fs::exists(output)) return output;
  if (!fs::is_directory(output)) refuse("a file");
  if (trajectories::export_above(output / trajectories::kManifestFile) == output) refuse("an export");
  for (const std::string& source : flags.texts("SOURCE")) {
    if (std::error_code absent; fs::equivalent(typed_path(source, "SOURCE"), output, absent)) refuse("also a source");
  }
  return output;
}

/// Returns false if a file could not be read.
bool import_conversations(const LegacySources& sources, const fs::path& output) {
  if (sources.databases.empty() && sources.transcripts.empty()) return true;
  size_t added = 0;
  size_t known = 0;
  const trajectories::OnSession on_session = [&](const trajectories::ImportedSession& session, bool is_new) {
    ++(is_new ? added : known);
    if (is_new)
      fmt::print("{}\n", base::headline(fmt::format("{}: session {}, {}", session.operator_name, session.session,
                                                    base::count_of(session.weight / 2, "turn")),
                                        300));
  };
  const std::vector<std::string> failures = sources.import_conversations(output, on_session, print_warning);
  for (const std::string& failure : failures) print_error(failure);
  fmt::print("Imported {}{}\n", base::count_of(added, "session"),
             known > 0 ? fmt::format("; {} there already", known) : "");
  return failures.empty();
}

Plan plan_for_old_output(const Flags& flags, const fs::path& folder, const fs::path& output,
                         const JudgeFlags& judging) {
  if (base::is_within(folder, output) || base::is_within(output, folder))
    throw base::Error("--output {} and the old output {} overlap; give another folder", output.native(),
                      folder.native());
  const BatchReport report = BatchReport::of(folder);
  const fs::path benchmark =
      flags.has("--benchmark-dir") ? typed_path(flags.text("--benchmark-dir"), "--benchmark-dir") : report.benchmark;
  if (!flags.has("--benchmark-dir") && !fs::is_directory(benchmark))
    throw base::Error("{} is an old output, and no report in it names a benchmark that is here; give --benchmark-dir",
                      folder.native());
  if (flags.text("--level", report.level).empty())
    throw base::Error("{} is an old output, and no report in it names its level; give --level", folder.native());
  Plan plan{
      .benchmark = fs::weakly_canonical(benchmark),
      .output = output,
      .origin = {kImportedAgent, "", judging.backend},
      .devices = JudgeFlags::read_devices(flags, judging.backend, flags.has("--npu-list") ? "--npu-list" : "--npu"),
      .parallel = flags.has("--npu-list")};
  std::set<std::string> names;
  for (const fs::path& op : operator_folders(folder)) names.insert(op.filename());
  for (const auto& [name, claim] : report.claims) names.insert(name);
  for (PlannedOperator& op : list_levels(plan.benchmark, flags.text("--level", report.level)).operators) {
    if (names.erase(op.name) > 0) plan.operators.push_back(std::move(op));
  }
  if (plan.operators.empty())
    throw base::Error("no operator of {} is in that level of {}; give --benchmark-dir and --level", folder.native(),
                      benchmark.native());
  for (const std::string& name : names)
    print_warning(fmt::format("{} is left out: the benchmark has no such operator", name));
  return plan;
}

int import_old_output(const Flags& flags, const fs::path& folder, Plan& plan, const JudgeFlags& judging) {
  Machine::Site site{plan.devices, files_with_keys()};
  site.secrets.insert(site.secrets.end(), {plan.benchmark, folder});
  if (fs::exists(plan.store_folder())) site.secrets.push_back(plan.store_folder());
  Machine machine(judging, site);
  fmt::print("{}\n", judging.backend_notice);
  warn_about_sandbox(machine);
  plan.criteria = Criteria::of(machine.judge().verdict(sandbox::Status::passed, ""));
  OldOutput old(folder, plan);
  for (const std::string& warning : old.warnings()) print_warning(warning);
  const int interruption = run_interruptibly([&](const std::stop_token& stop) {
    old.judge(machine.judge(), local_leases(plan.devices), stop, [](const std::string& line) {
      fmt::print("{}\n", line);
      std::fflush(stdout);
    });
  });
  const OldOutput::Summary summary = old.write_reports();
  fmt::print("\n{}", summary.table);
  if (interruption != 0) return exit_code_for_signal(interruption);
  return summary.is_spoiled ? kExitUndecided : !summary.all_passed && flags.has("--strict") ? kExitFailed : kExitDone;
}

}  // namespace

int import_command(Arguments arguments) {
  Flags flags("import",
              "Takes earlier work into an output folder, for opsmith export.\nSOURCE is a Claude Code transcript, a "
              "database of the old proxy's, an output folder of the old script's, or a folder with these in it.");
  flags.repeatable("SOURCE", "FILE_OR_FOLDER", "");
  flags.value("--output", "DIR", "Where it goes; a source is never changed");
  flags.value("--benchmark-dir", "DIR", "To judge an old output by (the one in its batch_report.md)");
  flags.value("--level", "N", "That output's level (likewise)");
  flags.value("--npu", "ID", "The device to run on (0)");
  flags.value("--npu-list", "LIST", "The devices to share, such as 0,1");
  JudgeFlags::declare(flags, sandbox::Checks::thorough);
  flags.toggle("--strict", "Exit with 2 unless every operator passes");
  if (!flags.parse(arguments)) return kExitDone;

  if (!flags.has("SOURCE")) throw base::Error("name something to import; see opsmith import --help");
  const fs::path output = checked_output(flags);
  LegacySources sources;
  for (const std::string& source : flags.texts("SOURCE")) sources.add(typed_path(source, "SOURCE"));
  if (sources.outputs.empty()) return import_conversations(sources, output) ? kExitDone : kExitBadInput;
  if (sources.outputs.size() > 1) {
    throw base::Error("{} and {} are both old outputs; import one at a time", sources.outputs.begin()->native(),
                      sources.outputs.rbegin()->native());
  }
  const fs::path& folder = *sources.outputs.begin();
  const JudgeFlags judging = JudgeFlags::read(flags, sandbox::Checks::thorough);
  Plan plan = plan_for_old_output(flags, folder, output, judging);
  const bool has_read_all = import_conversations(sources, output);
  const int status = import_old_output(flags, folder, plan, judging);
  return status == kExitDone && !has_read_all ? kExitBadInput : status;
}

}  // namespace opsmith::daemon
