#include "daemon/cli/judging/judge_flags.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/campaign/id_list.hpp"
#include "daemon/cli/console.hpp"
#include "daemon/setup/backends.hpp"
#include "sandbox/cann/cards.hpp"

namespace opsmith::daemon {
namespace {

sandbox::JudgeSettings read_settings(const Flags& flags, sandbox::Checks checks, std::chrono::seconds time_limit) {
  const auto& rules = sandbox::kPrecisionNames;
  const auto* const rule = std::ranges::find(rules, flags.choice("--precision", {rules.begin(), rules.end()}));
  if (flags.has("--checks")) {
    const bool is_thorough = flags.choice("--checks", {"thorough", "benchmark"}) == "thorough";
    checks = is_thorough ? sandbox::Checks::thorough : sandbox::Checks::benchmark;
  }
  // A worker holds inputs and outputs twice, and the reference's steps besides.
  const auto usual_mib = static_cast<int>(sandbox::default_memory_limit() * 2 / 9 / base::kMiB);
  return {std::chrono::seconds(flags.number("--eval-timeout", static_cast<int>(time_limit.count()), 1, 10'000'000)),
          static_cast<sandbox::Precision>(rule - rules.begin()),
          flags.number("--max-case-mib", usual_mib, 1, 1'000'000) * base::kMiB, checks, flags.has("--precheck")};
}

}  // namespace

void JudgeFlags::declare(Flags& flags, sandbox::Checks checks, std::chrono::seconds time_limit) {
  flags.value("--backend", "NAME", "auto, cann or emulator");
  flags.value("--soc", "NAME", "Such as Ascend910B3 (what the card says; emulated, Ascend910B2)");
  flags.toggle("--precheck", "Spare the cards what the emulator proves wrong");
  flags.value("--eval-timeout", "SECONDS",
              fmt::format("Time for a candidate's cases; on the emulator, for each call ({})", time_limit.count()));
  flags.value(
      "--checks", "NAME",
      checks == sandbox::Checks::thorough ? "thorough or benchmark (thorough)" : "thorough or benchmark (benchmark)");
  flags.value("--precision", "RULE", "standard, npu-kernelbench, cann-bench or old-verifier");
  flags.value("--max-case-mib", "N", "Skip cases with larger inputs (a sixth of the memory)");
  flags.toggle("--full-sizes", "On the emulator, keep the sizes of an operator's one large case");
  flags.value("--sandbox", "NAME", "auto, bwrap or process");
  flags.value("--python", "PATH", "A Python that has PyTorch (OPSMITH_PYTHON, else python3)");
}

std::string JudgeFlags::read_backend(const Flags& flags, bool has_cluster) {
  std::vector<std::string> choices = backend_names();
  choices.insert(choices.begin(), "auto");
  return choose_backend(flags.choice("--backend", choices), has_cluster).name;
}

JudgeFlags JudgeFlags::read(const Flags& flags, sandbox::Checks checks, bool has_cluster,
                            std::chrono::seconds time_limit) {
  const BackendType& backend = find_backend(read_backend(flags, has_cluster));
  if (backend.uses_cards && has_cluster && flags.text("--soc").empty())
    throw base::Error(
        "--cluster: kernels are built here, for cards that are elsewhere; name them, as in --soc Ascend910B3");
  const bool is_fallback = !backend.uses_cards && base::lower_case(flags.text("--backend")) != backend.name;
  return {{.backend = backend.name,
           .fell_to_the_emulator = is_fallback,
           .sandbox = flags.choice("--sandbox", {"auto", "bwrap", "process"}),
           .python = flags.text("--python"),
           .soc = flags.text("--soc"),
           .settings = read_settings(flags, checks, time_limit),
           .on_wait = print_error,
           .keeps_full_sizes = flags.has("--full-sizes")},
          fmt::format("Backend: {}{}{}", backend.name, is_fallback ? ", because this machine has no Ascend device" : "",
                      backend.uses_cards ? "" : ". Kernels run on the CPU, and their speed is only estimated.")};
}

std::vector<int> JudgeFlags::read_devices(const Flags& flags, const std::string& backend, const std::string& flag) {
  const IdList ids = IdList::parse(flags.text(flag, "0"), flag);
  const int highest = ids.ranges().back().last;
  if (highest > kHighestDeviceId)
    throw base::Error("{}: {} is no device's id; give ids from 0 to {}, or scancel a Slurm worker's job", flag, highest,
                      kHighestDeviceId);
  if (flag == "--npu" && ids.size() > 1) {
    throw base::Error("--npu takes one device; for several, use --npu-list {}", ids.to_string());
  }
  const std::vector<sandbox::Card> cards = sandbox::find_cards();
  if (find_backend(backend).uses_cards && highest >= static_cast<int>(cards.size())) {
    std::vector<std::string> known;
    known.reserve(cards.size());
    for (const sandbox::Card& card : cards)
      known.push_back(fmt::format("{} ({})", card.id, card.node.filename().native()));
    throw base::Error("{}: there is no NPU {}; ids count this machine's or container's cards from 0, so choose from {}",
                      flag, highest, base::join(known, ", "));
  }
  return ids.expand();
}

}  // namespace opsmith::daemon
