#include "daemon/cli/campaigns/run_flags.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/campaign/given_kernels.hpp"
#include "daemon/campaign/given_operators.hpp"
#include "daemon/campaign/selection.hpp"
#include "daemon/campaign/until.hpp"
#include "daemon/cli/campaigns/agent_flags.hpp"
#include "daemon/cli/campaigns/cluster_flags.hpp"
#include "daemon/cli/campaigns/effort_flags.hpp"
#include "daemon/cli/campaigns/language_flags.hpp"
#include "daemon/cli/campaigns/notify_flags.hpp"
#include "daemon/cli/judging/judge_flags.hpp"
#include "daemon/setup/backends.hpp"
#include "daemon/store/store.hpp"

namespace opsmith::daemon {
namespace {

constexpr int kAgentsADevice = 4;
constexpr int kMostJobs = 4096;
constexpr const char* kGiven = "FILE_OR_FOLDER";

void declare(Flags& flags) {
  flags.repeatable(kGiven, kGiven,
                   "An operator's .py file or definition, or a folder of them; in place of a benchmark");
  flags.value("--benchmark-dir", "DIR", "A benchmark's checkout, or the folder that holds level1/, level2/, ...");
  flags.value("--level", "N", "The level or category to take operators from; or several, such as 1-3, or all");
  flags.value("--range", "A-B", "The operators' ids, such as 1-30; wins over --ids");
  flags.value("--ids", "LIST", "The operators' ids, such as 1-3,7; or all");
  flags.value("--ops", "NAMES", "The operators' names, such as GELU,Add");
  flags.value("--npu", "ID", "One device, and one operator at a time (0)");
  flags.value("--npu-list", "LIST", "Devices to share, such as 0-5; wins over --npu");
  flags.value("--output", "DIR", "Where results go; the same command resumes there");
  flags.value("--start-from", "DIR", "Your own candidate, or a folder of them by operator, to repair or make faster");
  AgentFlags::declare(flags);
  flags.value("--language", "NAME", "What agents write kernels in: ascendc, or triton");
  flags.value("--layout", "NAME", "What agents write: pybind, or rtc (no C++ binding)");
  flags.value("--profile", "DIR", "The agents' instructions: CLAUDE.md, skills/, agents/");
  flags.repeatable("--expose", "PATH", "A further file or folder that agents may read");
  flags.repeatable("--pass-env", "NAME", "A variable of yours that agents get too");
  flags.value("--jobs", "N", "Agents at once (1 with --npu; 4 a device with --npu-list)");
  flags.value("--device-mode", "MODE", "lease (a device for each run) or pin (for each attempt)");
  declare_cluster_flags(flags);
  declare_effort_flags(flags);
  JudgeFlags::declare(flags, sandbox::Checks::thorough);
  flags.value("--http", "[ADDRESS:]PORT", "Serve a status page, on 127.0.0.1 unless you say; 0 for any port");
  flags.value("--proxy-port", "PORT", "Have the gateway listen on 127.0.0.1 too");
  flags.toggle("--no-trace", "Record no conversation");
  flags.toggle("--strict", "Exit with 2 unless every operator passes");
  flags.toggle("--retry-failed", "Also run the operators that have failed before");
  flags.toggle("--fresh", "Run all again; earlier attempts stay in the store");
  flags.toggle("--dry-run", "Print the plan and start nothing");
  flags.toggle("--detach", "Leave the campaign to the daemon, which is started if need be");
  flags.value("--until", "TIME", "Be done by then, such as 08:00; the rest waits for the same command");
  flags.value("--priority", "N", "In the daemon, a higher one is served first (0; up to 100)");
  flags.value("--share", "N", "Its weight among campaigns of one priority (1)");
  declare_notify_flags(flags);
  // The daemon adds these.
  flags.value("--retry-only", "OPERATORS", "");
  flags.toggle("--restarted", "");
}

/// A link to a file keeps its own name, and the cases beside it.
fs::path operator_path(const std::string& word) {
  fs::path real = typed_path(word, kGiven);
  const fs::path typed = word;
  if (fs::is_directory(real) || !typed.has_filename()) return real;
  return typed_path(typed.has_parent_path() ? typed.parent_path() / "" : ".", kGiven) / typed.filename();
}

void read_given_operators(const Flags& flags, Plan& plan) {
  const std::vector<std::string> words = flags.texts(kGiven);
  for (const char* flag : {"--benchmark-dir", "--level", "--range", "--ids", "--ops"}) {
    if (!flags.has(flag)) continue;
    if (!fs::exists(operator_path(words[0]))) flags.refuse_extra(words[0]);
    throw base::Error("{} chooses among a benchmark's operators, and {} names some itself; give one of them", flag,
                      words[0]);
  }
  std::vector<fs::path> paths(words.size());
  std::ranges::transform(words, paths.begin(), operator_path);
  plan.output = typed_path(flags.required("--output"), "--output");
  plan_given_operators(paths, plan);
}

void read_operators(const Flags& flags, RunFlags& run) {
  if (flags.has(kGiven)) return read_given_operators(flags, run.plan);
  if (!flags.has("--benchmark-dir")) {
    throw base::Error(
        "--benchmark-dir is required, unless you name the operators; give --benchmark-dir DIR, or files, as in opsmith "
        "run my_op.py --output out");
  }
  run.plan.benchmark = typed_path(flags.required("--benchmark-dir"), "--benchmark-dir");
  // A name is enough to find an operator.
  const auto [all, unusable] =
      list_levels(run.plan.benchmark, flags.has("--ops") ? flags.text("--level", "all") : flags.required("--level"));
  run.warnings.insert(run.warnings.end(), unusable.begin(), unusable.end());
  if (flags.has("--ops")) {
    if (!(flags.text("--range") + flags.text("--ids")).empty())
      throw base::Error("--ops goes with neither --range nor --ids; give one of them");
    run.plan.operators = select_by_name(all, flags.text("--ops")).operators;
    return;
  }
  if (!flags.has("--range") && !flags.has("--ids")) {
    throw base::Error("--range or --ids is required; give --range 1-30, --ids 1,3,7, --ids all or --ops GELU,Add");
  }
  // A wrapper script may pass both, one of them empty.
  const std::string flag = !flags.text("--range").empty() || !flags.has("--ids") ? "--range" : "--ids";
  if (base::lower_case(std::string(base::trim(flags.text(flag)))) == "all") {
    run.plan.operators = all;
    return;
  }
  const IdList ids = IdList::parse(flags.text(flag), flag);
  if (flag == "--range" && ids.ranges().size() > 1) {
    throw base::Error("--range takes one range, such as 1-30; for a list, use --ids {}", ids.to_string());
  }
  if (flag == "--range" && !flags.text("--ids").empty())
    run.warnings.emplace_back("--ids is ignored, because --range is given");

  Selection selection = select_by_id(all, ids, flag);
  run.plan.operators = std::move(selection.operators);
  run.warnings.insert(run.warnings.end(), selection.warnings.begin(), selection.warnings.end());
}

void read_cluster(const Flags& flags, RunFlags& run, Cluster& cluster) {
  if (flags.has("--npu")) throw base::Error("--cluster takes its cards from Slurm; drop --npu");
  if (flags.choice("--device-mode", {"lease", "pin"}) == "pin")
    throw base::Error("--device-mode pin: agents stay here, and cannot drive a cluster's cards; use lease");
  cluster.backend = run.judging.backend;
  run.plan.parallel = run.names_devices = true;
  run.plan.jobs = flags.number("--jobs", cluster.most_workers * kAgentsADevice, 1, kMostJobs);
}

void read_devices(const Flags& flags, RunFlags& run) {
  Plan& plan = run.plan;
  plan.parallel = flags.has("--npu-list") && !(flags.text("--npu-list").empty() && flags.has("--npu"));
  if (plan.parallel && flags.has("--npu")) run.warnings.emplace_back("--npu is ignored, because --npu-list is given");
  plan.devices = JudgeFlags::read_devices(flags, run.judging.backend, plan.parallel ? "--npu-list" : "--npu");
  const bool may_drive_cards = run.hosts_project && plan.measures_speed;
  plan.pinned = flags.has("--device-mode") ? flags.choice("--device-mode", {"lease", "pin"}) == "pin" : may_drive_cards;
  const int jobs_a_device = plan.parallel && !plan.pinned ? kAgentsADevice : 1;
  plan.jobs = flags.number("--jobs", static_cast<int>(plan.devices.size()) * jobs_a_device, 1, kMostJobs);
  plan.jobs_for_an_added_device = flags.has("--jobs") ? 0 : jobs_a_device;
  run.names_devices = flags.has("--npu") || flags.has("--npu-list");
}

void read_schedule(const Flags& flags, RunFlags& run) {
  Plan& plan = run.plan;
  plan.priority = flags.number("--priority", 0, 0, 100);
  plan.share = flags.number("--share", 1, 1, 1000);
  plan.retry_only = flags.text("--retry-only");
  plan.keeps_cancelled = flags.has("--restarted");
  run.detach = flags.has("--detach");
  run.notify_target = read_notify_flags(flags);
  if (!flags.has("--until")) return;
  plan.until_ms = parse_until(flags.text("--until"), base::now_ms());
  if (plan.until_ms <= base::now_ms() && !flags.has("--restarted"))
    throw base::Error("--until {} is in the past; give a later time", flags.text("--until"));
}

std::vector<std::string> resuming_arguments(Arguments arguments) {
  static const std::set<std::string> kOnce{"--fresh", "--retry-failed", "--retry-only", "--restarted", "--until"};
  std::vector<std::string> kept;
  for (size_t index = 0; index < arguments.size(); ++index) {
    const std::string word = arguments[index];
    if (!kOnce.contains(word.substr(0, word.find('=')))) kept.push_back(word);
    if (word == "--until" || word == "--retry-only") ++index;
  }
  return kept;
}

void read_output(const Flags& flags, Plan& plan) {
  plan.output = typed_path(flags.required("--output"), "--output");
  fs::path existing = plan.output;
  while (!fs::exists(fs::symlink_status(existing))) existing = existing.parent_path();
  if (!fs::is_directory(existing) || ::access(existing.c_str(), W_OK | X_OK) != 0) {
    throw base::Error("--output {}: {} is {}; give a folder that you can write to", plan.output.native(),
                      existing.native(), fs::is_directory(existing) ? "not writable" : "not a folder");
  }
  if (flags.has("--retry-failed")) plan.repeat = Plan::Repeat::failed;
  if (flags.has("--fresh")) plan.repeat = Plan::Repeat::all;
}

// The .claude of a home folder is its owner's own, and a home folder is nothing to copy for an agent.
bool is_in_a_project() {
  std::error_code unreadable;
  return fs::exists(".claude/CLAUDE.md", unreadable) &&
         !fs::equivalent(".", base::environment_variable("HOME"), unreadable);
}

void read_agent(const Flags& flags, RunFlags& run) {
  run.agent = AgentFlags::read(flags);
  run.layout = flags.choice("--layout", {"pybind", "rtc"});
  read_effort_flags(flags, run.agent, run.plan);
  const std::string tracing = base::lower_case(agents::header(run.agent.environment, "CC_TRACE_ENABLED"));
  run.plan.trace = !flags.has("--no-trace") && tracing != "0" && tracing != "false" && tracing != "no";
  if (!run.plan.trace && !flags.has("--no-trace"))
    run.warnings.emplace_back("CC_TRACE_ENABLED turns the recording off");

  if (flags.has("--profile")) {
    run.profile = typed_path(flags.text("--profile"), "--profile");
    if (!fs::exists(run.profile / "CLAUDE.md")) {
      throw base::Error("--profile {} has no CLAUDE.md; give a folder laid out like .claude", run.profile.native());
    }
  } else if (is_in_a_project() && !run.agent.text_mode) {
    run.hosts_project = true;
    if (flags.has("--layout"))
      throw base::Error(
          "--layout is for opsmith's own profile, and the .claude here has its own; run from another folder");
  }
  for (const std::string& name : flags.texts("--pass-env")) {
    const std::string value = agents::header(run.agent.environment, name);
    if (value.empty() || run.agent.provider.without_secrets(value) != value) {
      throw base::Error("--pass-env {}: it {}; leave it out", name,
                        value.empty() ? "is not set" : "holds the provider's key");
    }
    run.variables[name] = value;
  }
  for (const std::string& path : flags.texts("--expose")) {
    run.exposed.push_back(typed_path(path, "--expose"));
    if (!fs::exists(run.exposed.back())) throw base::Error("--expose {} does not exist; correct the path", path);
    for (const char* own : {"/tmp", "/proc", "/dev"}) {
      if (base::is_within(own, run.exposed.back()))
        throw base::Error("--expose {}: a jail has a {} of its own; name a folder further down", path, own);
    }
  }
  for (const std::string& word : base::split(run.agent.command, ' ')) {
    if (std::error_code absent; !run.hosts_project && !word.starts_with('/') && fs::is_regular_file(word, absent)) {
      run.warnings.push_back(
          fmt::format("--agent-command runs in its workspace, where there is no {}; give an absolute path", word));
    }
  }
}

// The command that began a folder goes on resuming it.
sandbox::Checks default_checks(const Flags& flags, RunFlags& run) {
  const bool is_chosen = flags.has("--checks") || run.agent.config.checks == sandbox::Checks::benchmark;
  if (is_chosen || !Store::predates_thorough_checks(run.plan.store_folder())) return run.agent.config.checks;
  run.warnings.emplace_back(
      "this output folder was begun with benchmark checks, and keeps them; --checks thorough --fresh would redo it "
      "with "
      "thorough ones");
  return sandbox::Checks::benchmark;
}

}  // namespace

std::optional<RunFlags> RunFlags::parse(const std::string& command, Arguments arguments) {
  Flags flags(command,
              "Has agents write kernels, and judges each. Name the operators' files or folders, as in my_op.py "
              "--output out, or choose them from a benchmark.");
  declare(flags);
  if (!flags.parse(arguments)) return std::nullopt;

  base::log_level_from_environment();
  RunFlags run;
  read_operators(flags, run);
  read_output(flags, run.plan);
  if (flags.has("--start-from")) {
    std::ranges::move(plan_given_kernels(typed_path(flags.required("--start-from"), "--start-from"), run.plan),
                      std::back_inserter(run.warnings));
  }
  read_agent(flags, run);
  std::optional<Cluster>& cluster = run.plan.cluster = read_cluster_flags(flags);
  const JudgeFlags judging = JudgeFlags::read(flags, default_checks(flags, run), cluster.has_value());
  run.judging = static_cast<const JudgeOptions&>(judging);
  run.backend_notice = judging.backend_notice;
  run.plan.measures_speed = find_backend(judging.backend).uses_cards;
  cluster ? read_cluster(flags, run, *cluster) : read_devices(flags, run);
  read_schedule(flags, run);
  run.resuming_arguments = daemon::resuming_arguments(arguments);
  run.plan.origin = {run.agent.kind, run.agent.provider.models(), run.judging.backend};
  run.plan.criteria = {name_of(run.judging.settings.precision), run.judging.settings.checks};
  if (run.judging.keeps_full_sizes) run.plan.criteria.sizes = Criteria::Sizes::full;
  run.plan.setup = run.agent.command + (run.hosts_project ? fs::current_path() : run.profile).native() + run.layout +
                   (run.agent.text_mode ? " text" : "");
  if (run.judging.settings.precision != sandbox::Precision::standard)
    run.plan.setup += name_of(run.judging.settings.precision);
  if (const agents::Sampling& sampling = run.agent.config.sampling; !sampling.empty())
    run.plan.setup += base::dump(sampling.as_json());
  read_language(flags, run);
  if (run.plan.target_speedup > 0 && !run.plan.measures_speed) {
    run.warnings.emplace_back(
        "--target-speedup is ignored, because only a card measures a speed-up; the rounds go by the estimate");
  }
  if (flags.has("--http")) run.http = HttpAccess::parse(flags.text("--http"));
  run.proxy_port = static_cast<uint16_t>(flags.number("--proxy-port", 0, 0, 65535));
  run.strict = flags.has("--strict");
  run.dry_run = flags.has("--dry-run");
  return run;
}

}  // namespace opsmith::daemon
