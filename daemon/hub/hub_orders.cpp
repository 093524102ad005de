// The part of the hub that answers `status`, `cancel`, `pause`, `resume`, `retry` and `devices`.

#include <csignal>

#include "base/error.hpp"
#include "base/time.hpp"
#include "daemon/campaign/until.hpp"
#include "daemon/hub/hub.hpp"

namespace opsmith::daemon {

Json Hub::status() const {
  Json status = lender_.describe(Clock::now());
  Json& campaigns = status["campaigns"] = Json::array();
  for (const auto& [id, entry] : roster_.campaigns) campaigns.push_back(describe(entry));
  status["pid"] = ::getpid();
  status["page"] = settings_.page.empty() ? Json() : Json(settings_.page);
  status["backend"] = settings_.backend;
  return status;
}

Json Hub::describe(const RosterEntry& entry) const {
  const auto unless_empty = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  const auto presence = present_.find(entry.id);
  const int pid = presence == present_.end() ? 0
                  : presence->second.runner  ? presence->second.runner->pid()
                                             : ::getpid();
  Json campaign = entry.glance;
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

RosterEntry& Hub::entry_named_in(const Json& message) {
  const auto id = static_cast<int>(base::integer_member(message, "campaign"));
  if (!roster_.campaigns.contains(id)) throw base::Error("there is no campaign {}; see opsmith status", id);
  return roster_.campaigns.at(id);
}

std::optional<Json> Hub::take_order(Peer peer, const Json& order) {
  RosterEntry& entry = entry_named_in(order);
  const std::string what = base::text_member(order, "order");
  if (!entry.is_live()) return order_after_end(peer, entry, order);
  Presence& presence = present_.at(entry.id);
  if (what == "interrupt") {
    if (presence.runner) presence.runner->signal(base::integer_member(order, "signal") == SIGINT ? SIGINT : SIGTERM);
    return Json::object();
  }
  const bool is_for_all = base::text_member(order, "operators").empty();
  if (what == "pause" || what == "resume") entry.is_paused = what == "pause";
  presence.is_cancelled |= what == "cancel" && is_for_all;
  save();
  if (!presence.has_joined) return order_while_starting(entry, is_for_all ? what : "");

  presence.unanswered_orders.insert({peer, base::integer_member(order, "number")});
  Json passed_on = order;
  passed_on.erase("environment");
  passed_on["from"] = peer;
  send(presence.peer, passed_on);
  return std::nullopt;
}

Json Hub::order_while_starting(RosterEntry& entry, const std::string& order) {
  if (order == "cancel") {
    present_.at(entry.id).runner->signal(SIGTERM);
  } else if (order != "pause" && order != "resume") {
    throw base::Error("campaign {} is still starting; try again in a moment", entry.id);
  }
  return {{"text", order == "cancel" ? "cancelled" : order + "d"}};
}

Json Hub::order_after_end(Peer peer, RosterEntry& entry, const Json& order) {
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
  present_.at(entry.id).followers.insert(peer);
  return {{"text", "started again"}, {"is_starting", true}};
}

Json Hub::change_devices(const Json& order) {
  const std::string backend = order.at("backend");
  const bool adds = order.at("order") == "add";
  const std::vector<int> devices = order.at("devices");
  if (!adds) lender_.drain(backend, devices);
  for (const int device : devices) {
    if (adds) lender_.add(backend, device);
    adds ? void(roster_.drained.erase({backend, device})) : void(roster_.drained.emplace(backend, device));
    for (auto& [id, entry] : roster_.campaigns) {
      if (adds && entry.is_live() && base::text_member(entry.glance, "backend") == backend)
        entry.added_devices.insert(device);
    }
    if (adds && backend == settings_.backend && !settings_.devices.empty() &&
        std::ranges::count(settings_.devices, device) == 0) {
      settings_.devices.push_back(device);
    }
  }
  save();
  lender_.review(Clock::now());
  return lender_.describe(Clock::now());
}

}  // namespace opsmith::daemon
