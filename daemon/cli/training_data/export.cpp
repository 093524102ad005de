#include <re2/re2.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/config_flag.hpp"
#include "daemon/config.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/export/cann_bench_export.hpp"
#include "daemon/export/documents.hpp"
#include "daemon/setup/backends.hpp"
#include "sandbox/operators/benchmark.hpp"

namespace opsmith::daemon {
namespace {

constexpr int kMostVariants = 999;

std::vector<std::string> export_format_names() {
  std::vector<std::string> names;
  std::ranges::transform(trajectories::trajectory_formats(), std::back_inserter(names),
                         &trajectories::FormatEntry::name);
  names.insert(names.end(), {"ascendc", "preference", "cann-bench"});  // Of kernels, and not of trajectories.
  names.emplace_back("rollouts");
  return names;
}

void declare_export_flags(Flags& flags) {
  flags.repeatable("SOURCE", "OUTPUT", "");
  flags.value("--format", "NAME", base::join(export_format_names(), ", "));
  flags.value("--to", "DIR", "A new folder, or an earlier export to replace");
  flags.repeatable("--verdict", "LIST", "Statuses to take, or failed, or any (PASSED; for cleaned, any)");
  flags.value("--backend", "NAME", "Only verdicts of cann, or of the emulator");
  flags.value("--checks", "NAME", "Only verdicts of thorough checks, or of benchmark checks");
  flags.repeatable("--soc", "LIST", "Only verdicts for these chips");
  flags.value("--min-cases", "N", "Only kernels that passed at least so many of their operator's cases");
  flags.value("--max-skipped", "N", "Only verdicts with at most so many skipped cases");
  flags.value("--max-hazards", "N", "Only verdicts with at most so many hazards");
  flags.value("--min-speedup", "X", "Only kernels at least so fast");
  flags.value("--max-times-floor", "X", "Only kernels whose estimate is at most X times its floor");
  flags.repeatable("--model", "LIST", "Only these models; * stands for anything");
  flags.value("--min-tokens", "N", "Only samples at least so long, at 4 bytes a token");
  flags.value("--max-tokens", "N", "Only samples at most so long");
  flags.value("--min-messages", "N", "The same in messages");
  flags.value("--max-messages", "N", "Likewise");
  flags.toggle("--include-scripted", "Also take the runs of a scripted model");
  flags.toggle("--include-unfinished", "Also take trajectories that end in a tool call");
  flags.toggle("--include-stale", "Also take verdicts from before their operator or its settings changed");
  flags.repeatable("--exclude-benchmark", "NAME|DIR", "Leave out its runs or, given its folder, all its operators");
  flags.value("--split", "SHARE", "Keep this share of the operators for validation, such as 10%");
  flags.value("--augment", "N", "Add N variants of each run, with other paths and device ids");
  flags.value("--collection", "NAME", "Write NAME/<date>/, such as CANN/20260613/, in place of level_<N>/");
  flags.value("--system", "TEXT", "The system prompt for trajectories that have none");
  flags.toggle("--no-redact", "Leave keys, tokens and home directories in");
  flags.value("--benchmark-dir", "DIR", "Formats of kernels: where the operators are, if not recorded");
  flags.value("--docs", "DIR", "ascendc: have a model write doc_data from these documents");
  flags.value("--docs-model", "NAME", "That model (as for opsmith run)");
  flags.value("--base-url", "URL", "Its address (likewise)");
  flags.value("--protocol", "NAME", "What that speaks: anthropic or openai");
  flags.value("--config", "FILE", "Endpoints and keys, or the rewards of rollouts (~/.config/opsmith/opsmith.toml)");
  flags.value("--jobs", "N", "Requests at once (4)");
}

std::vector<std::string> listed_words(const Flags& flags, const std::string& flag) {
  std::vector<std::string> words;
  for (const std::string& list : flags.texts(flag)) {
    for (const std::string& word : base::split(base::replace_all(list, "，", ","), ',')) {
      if (!base::trim(word).empty()) words.emplace_back(base::trim(word));
    }
  }
  if (flags.has(flag) && words.empty()) throw base::Error("{} names nothing", flag);
  return words;
}

/// Empty for any.
std::set<std::string> read_statuses(const Flags& flags) {
  std::set<std::string> statuses;
  for (std::string word : listed_words(flags, "--verdict")) {
    std::ranges::transform(word, word.begin(),
                           [](unsigned char letter) { return static_cast<char>(std::toupper(letter)); });
    if (word == "ANY" || word == "ALL") return {};
    if (word == "FAIL" || word == "FAILED") {
      statuses.insert("FAILED");
      for (int number = 0; number <= static_cast<int>(sandbox::Status::infra_error); ++number) {
        const sandbox::Verdict verdict{static_cast<sandbox::Status>(number)};
        if (!verdict.passed() && !verdict.undecided()) statuses.insert(name_of(verdict.status));
      }
    } else if (word == "PASS" || word == trajectories::kUnjudged || sandbox::parse_status(word)) {
      statuses.insert(word == "PASS" ? "PASSED" : word);
    } else {
      throw base::Error("--verdict: {} is no status; give passed, failed, unjudged, any, or one such as COMPILE_ERROR",
                        word);
    }
  }
  return statuses;
}

double read_share(const Flags& flags) {
  static const RE2 kShare(R"(\s*(\d*\.?\d+)\s*(%?)\s*)");
  double share = 0;
  std::string percent;
  if (!flags.has("--split")) return 0;
  if (RE2::FullMatch(flags.text("--split"), kShare, &share, &percent) && !percent.empty()) share /= 100;
  if (share <= 0 || share >= 1)
    throw base::Error("--split {}: give a share between 0 and 1, such as 0.1 or 10%", flags.text("--split"));
  return share;
}

void exclude_benchmark(const std::string& text, ExportCriteria& filter) {
  const fs::path root = typed_path(text, "--exclude-benchmark");
  if (!base::contains(text, "/") && !fs::is_directory(root))
    return void(filter.excluded_benchmarks.insert(base::lower_case(text)));
  if (!fs::is_directory(root)) throw base::Error("--exclude-benchmark {} is not a folder", text);
  std::vector<fs::path> levels{root};
  for (fs::recursive_directory_iterator entry(root), end; entry != end; ++entry) {
    if (entry->is_directory() && entry->path().filename().native().starts_with("level"))
      levels.push_back(entry->path());
    if (entry.depth() >= 2) entry.disable_recursion_pending();
  }
  size_t count = 0;
  for (const fs::path& level : levels) {
    for (const sandbox::Operator& op : sandbox::list_operators(level))
      ++count, filter.excluded_families.insert(family_of(op.name));
  }
  if (count > 0) return;
  for (const auto& named : sandbox::name_operators(sandbox::list_benchmark(root, "--exclude-benchmark")))
    ++count, filter.excluded_families.insert(family_of(named.op.name));
  if (count == 0) throw base::Error("--exclude-benchmark {} has no operator; give the folder that holds level1/", text);
}

ExportCriteria read_filter(const Flags& flags, const std::string& format) {
  static const RE2 kSpeedup(R"(\s*(\d*\.?\d+)[xX]?\s*)");
  constexpr int kMost = 2'000'000'000;
  ExportCriteria filter{.statuses_were_given = flags.has("--verdict"),
                        .min_cases = flags.number("--min-cases", 0, 0, kMost),
                        .models = listed_words(flags, "--model"),
                        .min_tokens = flags.number("--min-tokens", 0, 0, kMost),
                        .max_tokens = flags.number("--max-tokens", 0, 1, kMost),
                        .min_messages = flags.number("--min-messages", 0, 0, kMost),
                        .max_messages = flags.number("--max-messages", 0, 1, kMost),
                        .takes_scripted = flags.has("--include-scripted"),
                        .takes_unfinished = flags.has("--include-unfinished"),
                        .takes_stale = flags.has("--include-stale"),
                        .takes_given = format == "cann-bench",
                        .validation_share = read_share(flags)};
  if (flags.has("--verdict") || format == "cleaned") filter.statuses = read_statuses(flags);
  if (format == "rollouts") filter.statuses.clear();
  if (flags.has("--backend")) filter.backend = flags.choice("--backend", backend_names());
  if (flags.has("--checks")) filter.checks = flags.choice("--checks", {"thorough", "benchmark"});
  for (const std::string& soc : listed_words(flags, "--soc")) filter.socs.insert(base::lower_case(soc));
  if (flags.has("--max-skipped")) filter.max_skipped = flags.number("--max-skipped", 0, 0, kMost);
  if (flags.has("--max-hazards")) filter.max_hazards = flags.number("--max-hazards", 0, 0, kMost);
  if (flags.has("--min-speedup") && !RE2::FullMatch(flags.text("--min-speedup"), kSpeedup, &filter.min_speedup))
    throw base::Error("--min-speedup {}: give a number, such as 0.8", flags.text("--min-speedup"));
  if (flags.has("--max-times-floor") &&
      (!RE2::FullMatch(flags.text("--max-times-floor"), kSpeedup, &filter.max_times_floor) ||
       filter.max_times_floor < 1))
    throw base::Error("--max-times-floor {}: give a number of at least 1, such as 3", flags.text("--max-times-floor"));
  for (const std::string& benchmark : flags.texts("--exclude-benchmark")) exclude_benchmark(benchmark, filter);
  return filter;
}

void refuse_what_does_not_apply(const Flags& flags, const std::string& format) {
  const auto only_if = [&](bool applies, std::initializer_list<const char*> names) {
    for (const char* flag : names) {
      if (flags.has(flag) && !applies) throw base::Error("{} does not go with --format {}; drop it", flag, format);
    }
  };
  const bool has_kernels = format == "ascendc" || format == "preference" || format == "cann-bench";
  only_if(!has_kernels,
          {"--augment", "--system", "--verdict", "--min-messages", "--max-messages", "--include-unfinished"});
  // A group's rewards mean something only beside all the others.
  only_if(format != "rollouts", {"--augment", "--system", "--verdict", "--min-messages", "--max-messages",
                                 "--include-unfinished", "--min-cases", "--max-skipped", "--max-hazards",
                                 "--min-speedup", "--max-times-floor", "--min-tokens", "--max-tokens"});
  only_if(format != "cleaned", {"--augment", "--split"});
  only_if(format != "cann-bench", {"--split", "--min-tokens", "--max-tokens"});
  only_if(format == "agent_dataset" || format == "atif", {"--collection"});
  only_if(has_kernels, {"--benchmark-dir"});
  only_if(format == "ascendc", {"--docs"});
  for (const char* flag : {"--docs-model", "--base-url", "--protocol", "--config", "--jobs"}) {
    if (format == "rollouts" && std::string_view(flag) == "--config") continue;
    if (flags.has(flag) && !flags.has("--docs")) throw base::Error("{} is for --docs; drop it, or give that too", flag);
  }
}

TrajectoryOptions read_trajectory_options(const Flags& flags, const std::string& format) {
  TrajectoryOptions options{format, flags.text("--collection"),
                            base::printable(flags.text("--system", trajectories::kStandInSystem)),
                            flags.number("--augment", 0, 0, kMostVariants)};
  if (flags.has("--collection") &&
      (options.collection != trajectories::safe_in_a_name(options.collection) || options.collection.starts_with('.')))
    throw base::Error("--collection {}: give a folder's name, of letters, digits, - and _", options.collection);
  if (base::trim(options.system).empty()) throw base::Error("--system is blank; give a prompt");
  return options;
}

RewardWeights read_export_weights(const Flags& flags, const sandbox::Environment& environment) {
  const fs::path file = config_file(flags, environment);
  return file.empty() ? RewardWeights()
                      : Config::load(file, environment, [](const std::string&) { return false; }).reward;
}

agents::Provider read_documents_provider(const Flags& flags, const sandbox::Environment& environment) {
  agents::ProviderChoice choice{flags.text("--base-url"), flags.text("--docs-model")};
  if (flags.has("--protocol"))
    choice.protocol = flags.choice("--protocol", {"anthropic", "openai"}) == "openai" ? agents::Protocol::openai
                                                                                      : agents::Protocol::anthropic;
  const fs::path file = config_file(flags, environment);
  const auto is_needed = [&](const std::string& model) {
    return choice.base_url.empty() && (model.empty() || choice.model.empty() || choice.model == model);
  };
  if (!file.empty()) choice.pool = Config::load(file, environment, is_needed).endpoints;
  agents::Provider provider = agents::find_provider(choice, environment, agents::claude_settings_files(environment));
  if (!provider.is_configured())
    throw base::Error("--docs has no model to ask; set ANTHROPIC_API_KEY, or give --base-url or --config");
  if (provider.model.empty()) throw base::Error("--docs needs a model; give --docs-model");
  provider.longest_pause = std::chrono::minutes(5);
  return provider;
}

std::string what_was_left_out(const ExportJob& job) {
  std::vector<std::string> parts;
  for (const auto& [reason, count] : job.filter.left_out()) parts.push_back(fmt::format("{} {}", count, reason));
  return base::printable(base::join(parts, "; "));
}

void print_export(const ExportJob& job, const fs::path& to, const char* noun) {
  fmt::print("Wrote {} to {}\n", base::count_of(job.folder.count(), noun), to.native());
  if (job.filter.criteria().validation_share > 0) {
    const auto in = [&](const char* split) { return job.written.contains(split) ? job.written.at(split) : 0; };
    fmt::print("Split by operator: {} for training, {} for validation\n", in("train"), in("validation"));
  }
  if (job.emulator_only > 0)
    fmt::print("Passed on the emulator only: {}, marked in manifest.jsonl\n", job.emulator_only);
  if (job.secrets > 0) fmt::print("Redacted: {}\n", base::count_of(job.secrets, "secret"));
  if (!job.filter.left_out().empty()) fmt::print("Left out: {}\n", what_was_left_out(job));
}

}  // namespace

int export_command(Arguments arguments) {
  Flags flags("export",
              "Writes campaigns as a training set.\nSOURCE is a campaign's output folder or, to merge it, a training "
              "set; give as many as you like.");
  declare_export_flags(flags);
  if (!flags.parse(arguments)) return kExitDone;

  flags.required("--format");
  const std::string format = flags.choice("--format", export_format_names());
  refuse_what_does_not_apply(flags, format);
  if (!flags.has("SOURCE") && !flags.has("--docs"))
    throw base::Error("name a campaign's output folder; see opsmith export --help");
  std::vector<fs::path> sources;
  for (const std::string& source : flags.texts("SOURCE")) sources.push_back(typed_path(source, "SOURCE"));
  const fs::path to = typed_path(flags.required("--to"), "--to");
  const fs::path benchmark =
      flags.has("--benchmark-dir") ? typed_path(flags.text("--benchmark-dir"), "--benchmark-dir") : fs::path();
  const TrajectoryOptions options = read_trajectory_options(flags, format);
  const sandbox::Environment environment = sandbox::current_environment();
  const auto provider = flags.has("--docs") ? std::optional(read_documents_provider(flags, environment)) : std::nullopt;

  ExportJob job(sources, to, read_filter(flags, format),
                flags.has("--no-redact") ? std::nullopt : std::optional(trajectories::Redactor(environment)));
  if (format == "ascendc") {
    export_ascendc(job, benchmark,
                   provider
                       ? question_documents(typed_path(flags.text("--docs"), "--docs"), *provider,
                                            flags.number("--jobs", 4, 1, 256), base::opsmith_home() / "questions", job)
                       : std::vector<DocumentRow>());
  } else if (format == "cann-bench") {
    export_cann_bench(job, benchmark);
  } else if (format == "rollouts") {
    export_rollouts(job, read_export_weights(flags, environment));
  } else {
    format == "preference" ? export_preferences(job, benchmark) : export_trajectories(job, options);
  }
  for (const std::string& warning : job.warnings) print_warning(warning);
  for (const std::string& name : job.filter.criteria().excluded_benchmarks) {
    if (!job.filter.benchmarks().contains(name))
      print_warning(fmt::format(
          "--exclude-benchmark {}: no run is known to be of it; give its folder, to go by its operators", name));
  }
  if (job.folder.count() == 0) {
    throw base::Error("there is nothing to export{}",
                      job.filter.left_out().empty() ? "" : ". Left out: " + what_was_left_out(job));
  }
  job.folder.commit();
  print_export(job, to, format == "cann-bench" ? "kernel" : "sample");
  return kExitDone;
}

}  // namespace opsmith::daemon
