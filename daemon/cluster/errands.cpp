#include "daemon/cluster/errands.hpp"

#include "base/hash.hpp"
#include "sandbox/judge/backend.hpp"

namespace opsmith::daemon {

bool Errands::hear(const Json& message) {
  const std::string what = base::text_member(message, "do");
  const std::scoped_lock lock(mutex_);
  if (what == "no_workers") {
    reason_for_refusal_ = base::text_member(message, "why");
    refusal_.request_stop();
    return true;
  }
  if (what != "errand") return false;
  const auto found = under_way_.find(base::text_member(message, "errand"));
  const std::shared_ptr<Errand> errand = found == under_way_.end() ? nullptr : found->second.lock();
  if (errand && (message.contains("end") || message.contains("lost"))) {
    under_way_.erase(found);
    errand->last_message = message;
    errand->ending.request_stop();
  } else if (errand) {
    errand->relay.hear(message);
  }
  return true;
}

Json Errands::run(int device, const Json& task, int channel, const std::stop_token& stop) {
  const std::string name = base::random_hex(8);
  const auto send = [&](Json message) {
    message.update({{"do", "errand"}, {"errand", name}});
    tell_hub_(message);
  };
  const std::shared_ptr<Errand> errand(new Errand{Relay(Relay::Side::judge, channel, send)});
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(under_way_, [](const auto& each) { return each.second.expired(); });
    under_way_[name] = errand;
  }
  send({{"device", device}, {"task", task}});
  const std::stop_callback recall(stop, [&] { send({{"stop", true}}); });
  errand->relay.carry(errand->ending.get_token());

  const Json& last = errand->last_message;
  if (last.contains("lost")) throw sandbox::CardLost("NPU {}: {}", device, base::text_member(last, "lost"));
  errand->relay.deliver_rest(stop);
  if (last.at("end").contains("error")) throw base::Error("{}", base::text_member(last.at("end"), "error"));
  Json result = last.at("end");
  result["held_up_ms"] = base::integer_member(last, "held_up_ms");
  return result;
}

std::string Errands::reason_for_refusal() const {
  const std::scoped_lock lock(mutex_);
  return reason_for_refusal_;
}

}  // namespace opsmith::daemon
