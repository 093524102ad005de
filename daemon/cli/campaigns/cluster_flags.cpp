#include "daemon/cli/campaigns/cluster_flags.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "sandbox/installation.hpp"

namespace opsmith::daemon {
namespace {

struct ClusterFlag {
  const char* name;
  const char* placeholder;
  const char* help;
};

constexpr auto kClusterFlags = std::to_array<ClusterFlag>({
    {"--cluster", "NAME", "slurm: take cards from Slurm, as the queue needs them"},
    {"--cluster-workers", "N", "Most cards to hold at once (4)"},
    {"--cluster-idle", "SECONDS", "Give a card back when it has been idle for so long (300)"},
    {"--cluster-patience", "SECONDS", "Count a worker as lost when it has been silent for so long (60)"},
    {"--slurm-gres", "NAME", "The generic resource that is a card, such as npu:910b (npu)"},
    {"--slurm-partition", "NAME", "The workers' partition"},
    {"--slurm-account", "NAME", "The workers' account"},
});
constexpr const char* kSlurmOption = "--slurm-option";
/// These would change the worker's input, output or variables, or the job that opsmith cancels.
constexpr std::array kOwnSrunOptions{"input",    "output", "error", "label",  "pty",  "unbuffered", "export",
                                     "job-name", "jobid",  "nodes", "ntasks", "gres", "multi-prog"};

std::string slurm_program(const char* name) {
  const std::optional<fs::path> program = base::find_program(name);
  if (!program) throw base::Error("--cluster slurm: there is no {} on PATH; run this where you submit jobs", name);
  return *program;
}

std::vector<std::string> read_srun_options(const Flags& flags) {
  const std::string resource = flags.text("--slurm-gres", "npu");
  if (!RE2::FullMatch(resource, R"([A-Za-z][\w-]*(:\d*[A-Za-z][\w.-]*)?)"))
    throw base::Error("--slurm-gres {}: give a name without a count, such as npu; a worker takes one card", resource);
  std::vector<std::string> options{"--gres=" + resource + ":1"};
  for (const std::string name : {"partition", "account"}) {
    if (const std::string value = flags.text("--slurm-" + name); !value.empty())
      options.push_back(fmt::format("--{}={}", name, value));
  }
  for (const std::string& option : flags.texts(kSlurmOption)) {
    std::string name;
    if (!RE2::FullMatch(option, R"(--([a-z][a-z-]*)(?s:=.*)?)", &name))
      throw base::Error("--slurm-option {}: give one long option of srun, as in --slurm-option=--mem=32G", option);
    // srun takes an option's first letters for the whole.
    const auto is_meant = [&](std::string_view own) { return own.starts_with(name); };
    if (std::ranges::any_of(kOwnSrunOptions, is_meant) && !option.starts_with("--export=ALL,"))
      throw base::Error("--slurm-option {}: opsmith must choose that itself; leave it out", option);
    options.push_back(option);
  }
  return options;
}

}  // namespace

void declare_cluster_flags(Flags& flags) {
  for (const auto& [name, placeholder, help] : kClusterFlags) flags.value(name, placeholder, help);
  flags.repeatable(kSlurmOption, "OPTION", "A further one for srun, as in --slurm-option=--mem=32G");
}

std::optional<Cluster> read_cluster_flags(const Flags& flags) {
  if (!flags.has("--cluster")) {
    const std::vector<std::string> strays = cluster_arguments(flags);
    if (strays.empty()) return std::nullopt;
    throw base::Error("{} needs --cluster slurm", strays[0].substr(0, strays[0].find('=')));
  }
  flags.choice("--cluster", {"slurm"});
  if (flags.has("--npu-list")) throw base::Error("--cluster takes its cards from Slurm; drop --npu-list");
  const std::vector<std::string> options = read_srun_options(flags);
  return Cluster{.program = sandbox::Installation::locate().program,
                 .srun = slurm_program("srun"),
                 .scancel = slurm_program("scancel"),
                 .options = options,
                 .environment = environment_for_workers(),
                 .most_workers = flags.number("--cluster-workers", 4, 1, 256),
                 .idle = std::chrono::seconds(flags.number("--cluster-idle", 300, 1, 86400)),
                 .patience = std::chrono::seconds(flags.number("--cluster-patience", 60, 2, 86400))};
}

std::vector<std::string> cluster_arguments(const Flags& flags) {
  std::vector<std::string> words;
  for (const ClusterFlag& flag : kClusterFlags) {
    if (flags.has(flag.name)) words.push_back(fmt::format("{}={}", flag.name, flags.text(flag.name)));
  }
  for (const std::string& option : flags.texts(kSlurmOption))
    words.push_back(fmt::format("{}={}", kSlurmOption, option));
  return words;
}

}  // namespace opsmith::daemon
