#include "sandbox/cann/cards.hpp"

#include <re2/re2.h>

#include <map>

#include "base/text.hpp"
#include "sandbox/jail/process.hpp"

namespace opsmith::sandbox {
namespace {

std::vector<fs::path> those_present(std::initializer_list<const char*> names) {
  std::vector<fs::path> paths;
  for (const char* name : names) {
    if (std::error_code absent; fs::exists(ascend_root() / name, absent)) paths.push_back(ascend_root() / name);
  }
  return paths;
}

}  // namespace

fs::path ascend_root() {
  const std::string root = base::environment_variable("OPSMITH_ASCEND_ROOT");
  return root.empty() ? "/" : fs::weakly_canonical(fs::absolute(root));
}

std::vector<Card> find_cards() {
  std::map<int, fs::path> nodes;
  std::error_code no_folder;
  for (const fs::directory_entry& node : fs::directory_iterator(ascend_root() / "dev", no_folder)) {
    // A device cgroup hides a card so, and the driver then does not count it.
    if (::access(node.path().c_str(), R_OK) != 0 && errno == EPERM) continue;
    if (int id = 0; RE2::FullMatch(node.path().filename().native(), R"(davinci(\d{1,9}))", &id)) nodes[id] = node;
  }
  std::vector<Card> cards;
  cards.reserve(nodes.size());
  for (const auto& [physical_id, node] : nodes) cards.push_back({static_cast<int>(cards.size()), physical_id, node});
  return cards;
}

std::vector<fs::path> shared_device_nodes() {
  return those_present({"dev/davinci_manager", "dev/davinci_manager_docker", "dev/devmm_svm", "dev/hisi_hdc",
                        "dev/dvpp_cmdlist", "dev/uburma", "dev/ummu"});
}

std::vector<fs::path> driver_files() {
  return those_present({"usr/local/Ascend/driver", "usr/local/dcmi", "var/queue_schedule", "etc/ascend_install.info"});
}

std::optional<ChipStatus> query_card(const Card& card) {
  const auto program = base::find_program("npu-smi");
  if (!program) return std::nullopt;
  const Outcome outcome =
      run_process({{*program, "info"}, current_environment()}, {.time_limit = std::chrono::seconds(30)});
  for (const ChipStatus& chip : parse_npu_smi(outcome.output)) {
    if (chip.physical_id == card.physical_id) return chip;
  }
  return std::nullopt;
}

}  // namespace opsmith::sandbox
