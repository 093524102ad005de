// The part of the coordinator that answers `status`, `cancel`, `pause`, `resume`, `retry` and `devices`.

#include <csignal>

#include "base/error.hpp"
#include "base/time.hpp"
#include "daemon/campaign/until.hpp"
#include "daemon/service/coordinator.hpp"

namespace opsmith::daemon {

Json Coordinator::status() const {
  Json status = allocator_.describe(Clock::now());
  Json& campaigns = status["campaigns"] = Json::array();
  for (const auto& [id, entry] : registry_.campaigns) campaigns.push_back(describe(entry));
  status["pid"] = ::getpid();
  status["page"] = settings_.page.empty() ? Json() : Json(settings_.page);
  status["backend"] = settings_.backend;
  return status;
}

Json Coordinator::describe(const CampaignRecord& entry) const {
  const auto unless_empty = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  const auto active = active_.find(entry.id);
  const int pid = active == active_.end() ? 0 : active->second.runner ? active->second.runner->pid() : ::getpid();
  Json campaign = entry.summary;
  campaign.update({{"id", entry.id},
                   {"pid", pid > 0 ? Json(pid) : Json()},
                   {"output", entry.output},
                   {"state", entry.is_live() && entry.is_paused ? "paused" : entry.state},
                   {"exit_code", entry.is_live() ? Json() : Json(entry.exit_code)},
                   {"complaint", unless_empty(entry.complaint)},
                   {"waits_because", unless_empty(obstacle(entry.id))},
                   {"log", unless_empty(log_of(entry.id))}});
  return campaign;
}

CampaignRecord& Coordinator::entry_named_in(const Json& message) {
  const auto id = static_cast<int>(base::integer_member(message, "campaign"));
  if (!registry_.campaigns.contains(id)) throw base::Error("there is no campaign {}; see opsmith status", id);
  return registry_.campaigns.at(id);
}

std::optional<Json> Coordinator::take_order(Peer peer, const Json& order) {
  CampaignRecord& entry = entry_named_in(order);
  const std::string what = base::text_member(order, "order");
  if (!entry.is_live()) return order_after_end(peer, entry, order);
  ActiveCampaign& active = active_.at(entry.id);
  if (what == "interrupt") {
    if (active.runner) active.runner->signal(base::integer_member(order, "signal") == SIGINT ? SIGINT : SIGTERM);
    return Json::object();
  }
  const bool is_for_all = base::text_member(order, "operators").empty();
  if (what == "pause" || what == "resume") entry.is_paused = what == "pause";
  active.is_cancelled |= what == "cancel" && is_for_all;
  save();
  if (!active.has_joined) return order_while_starting(entry, is_for_all ? what : "");

  active.unanswered_orders.insert({peer, base::integer_member(order, "number")});
  Json passed_on = order;
  passed_on.erase("environment");
  passed_on["from"] = peer;
  send(active.peer, passed_on);
  return std::nullopt;
}

Json Coordinator::order_while_starting(CampaignRecord& entry, const std::string& order) {
  if (order == "cancel") {
    active_.at(entry.id).runner->signal(SIGTERM);
  } else if (order != "pause" && order != "resume") {
    throw base::Error("campaign {} is still starting; try again in a moment", entry.id);
  }
  return {{"text", order == "cancel" ? "cancelled" : order + "d"}};
}

Json Coordinator::order_after_end(Peer peer, CampaignRecord& entry, const Json& order) {
  const std::string what = base::text_member(order, "order");
  if (what != "resume" && what != "retry")
    throw base::Error("campaign {} is not running: it has ended as {}", entry.id, entry.state);
  if (settings_.program.empty() || is_shutting_down_)
    throw base::Error("the campaign has ended; run its command again");
  Invocation invocation = entry.invocation;
  // The asker's variables fill in what was not kept on disk.
  if (entry.lacks_keys && order.contains("environment")) {
    const sandbox::Environment theirs = order.at("environment");
    invocation.environment = with_kept_variables(theirs, invocation.environment);
    entry.invocation.environment = invocation.environment;
  }
  if (entry.lacks_keys) invocation.environment[kExpectedKeysVariable] = entry.keys;
  if (!entry.until.empty() && parse_until(entry.until, 0) > base::now_ms())
    invocation.arguments.push_back("--until=" + entry.until);
  if (what == "resume" && entry.state != "cancelled") invocation.arguments.emplace_back("--restarted");
  if (what == "retry") invocation.arguments.emplace_back("--retry-failed");
  if (const std::string operators = base::text_member(order, "operators"); !operators.empty())
    invocation.arguments.push_back("--retry-only=" + operators);
  entry.is_paused = false;
  launch(entry, invocation);
  active_.at(entry.id).followers.insert(peer);
  return {{"text", "started again"}, {"is_starting", true}};
}

Json Coordinator::change_devices(const Json& order) {
  const std::string backend = order.at("backend");
  const bool adds = order.at("order") == "add";
  const std::vector<int> devices = order.at("devices");
  if (!adds) allocator_.drain(backend, devices);
  for (const int device : devices) {
    if (adds) allocator_.add(backend, device);
    adds ? void(registry_.drained.erase({backend, device})) : void(registry_.drained.emplace(backend, device));
    for (auto& [id, entry] : registry_.campaigns) {
      if (adds && entry.is_live() && base::text_member(entry.summary, "backend") == backend)
        entry.added_devices.insert(device);
    }
    if (adds && backend == settings_.backend && !settings_.devices.empty() &&
        std::ranges::count(settings_.devices, device) == 0) {
      settings_.devices.push_back(device);
    }
  }
  save();
  allocator_.review(Clock::now());
  return allocator_.describe(Clock::now());
}

}  // namespace opsmith::daemon
