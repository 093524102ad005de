#include "sandbox/cann/card_access.hpp"

#include <re2/re2.h>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "sandbox/execution/worker_run.hpp"

namespace opsmith::sandbox {
namespace {

constexpr std::chrono::seconds kHealthCheckTimeLimit(300);

}  // namespace

// Not a lock on the node itself: opening that would claim the card for our mount namespace.
std::shared_ptr<base::FileLock> CardAccess::lock_card(const Card& card, const std::stop_token& stop) const {
  std::unique_lock guard(mutex_);
  if (auto held = locks_[card.id].lock()) return held;
  guard.unlock();

  const fs::path file =
      fmt::format("/tmp/opsmith-davinci{}-{}.lock", card.physical_id, base::digest({card.node.native()}).substr(0, 8));
  auto lock = std::make_shared<base::FileLock>(execution_.lock_device(file, card.id, stop));
  guard.lock();
  locks_[card.id] = lock;
  return lock;
}

int CardAccess::grant_device(const Card* card, Command& command, Access& access, const std::stop_token& stop) const {
  command.environment = toolkit_.added_to(std::move(command.environment));
  command.environment.insert(variables_.begin(), variables_.end());
  access.readable.insert(access.readable.end(), toolkit_.folders.begin(), toolkit_.folders.end());
  if (card == nullptr) return -1;
  access.devices = shared_device_nodes();
  access.lock = lock_card(*card, stop);
  // The driver numbers from 0 the cards that a mount namespace's first user can open. In a namespace that others
  // share, hiding a card would renumber the rest for them too.
  const bool alone = execution_.jail->has_own_mounts();
  for (const Card& shown : alone ? std::vector{*card} : find_cards()) access.devices.push_back(shown.node);
  return alone ? 0 : card->id;
}

Outcome CardAccess::run_worker(const Card* card, const std::string& worker, const std::vector<std::string>& arguments,
                               Access access, std::chrono::seconds time_limit, const std::stop_token& stop) const {
  Command command = execution_.python.worker(worker, arguments);
  command.environment["PATH"] = execution_.python.executable().parent_path();  // The profiler's tools call python3.
  // The worker selects the card by a call, because the profiler does not work with ASCEND_RT_VISIBLE_DEVICES.
  const int id_inside = grant_device(card, command, access, stop);
  command.environment["OPSMITH_DEVICE"] = std::to_string(id_inside);
  if (card == nullptr) return execution_.run_on_a_core(command, access, time_limit, stop);
  command.environment["OPSMITH_PHYSICAL_DEVICE"] = std::to_string(card->physical_id);
  return execution_.run(command, std::move(access), time_limit, stop);
}

CardHealth CardAccess::examine(const Card& card, const std::stop_token& stop) const {
  const ChipStatus status = query_card(card).value_or(ChipStatus());
  if (status.is_failing()) return {.health_problem = "npu-smi gives its health as " + status.health};
  const base::ScratchDir folder(execution_.cache / "scratch", "health-");
  const Outcome outcome =
      run_worker(&card, "health", {folder.path()}, {.writable = {folder.path()}}, kHealthCheckTimeLimit, stop);
  const Json summary = read_record(folder.path(), "summary").value_or(Json());
  if (summary.contains("soc")) {
    const std::string soc = base::text_member(summary, "soc");
    return {std::nullopt, soc.empty() ? "Ascend" + status.name : soc,
            base::member(summary, "has_kernel_time_limit") == true, base::member(summary, "names_its_card") == true};
  }
  const std::string error = summary.contains("error") ? base::text_member(summary, "error")
                                                      : base::split(base::trim(outcome.output), '\n').back();
  std::string health_problem =
      "a known-good kernel fails: " + (error.empty() ? "it " + outcome.describe_end() : base::headline(error, 400));
  // torch_npu's first line has only a code. The runtime's own words come later, after a code such as EL0005.
  if (std::string reason; RE2::PartialMatch(error, R"(\n\s*(E[A-Z0-9]\d{4}\b[^\n]*))", &reason))
    health_problem += "; " + base::headline(reason, 300);
  static const RE2 kInUse(R"(device is used|-8020\b|(?i:ret(?:code)?)\W{1,3}87\b|\b507033\b)");
  if (!execution_.jail->has_own_mounts() && find_cards().size() > 1 && RE2::PartialMatch(error, kInUse)) {
    health_problem +=
        "; in the process sandbox the driver claims every card that this container has a node for, and fails if "
        "another container holds any of them, so give the container only the nodes of its own cards";
  }
  return {.health_problem = health_problem};
}

std::vector<std::string> CardAccess::find_foreign_processes(const Card& card, const std::stop_token& stop) const {
  const auto no_opsmith = lock_card(card, stop);
  return query_card(card).value_or(ChipStatus()).processes;
}

}  // namespace opsmith::sandbox
