#include "daemon/cluster/remote_task_client.hpp"

#include "base/hash.hpp"
#include "sandbox/execution/backend.hpp"

namespace opsmith::daemon {

bool RemoteTaskClient::handle(const Json& message) {
  const std::string what = base::text_member(message, "do");
  const std::scoped_lock lock(mutex_);
  if (what == "no_workers") {
    reason_for_refusal_ = base::text_member(message, "why");
    refusal_.request_stop();
    return true;
  }
  if (what != "errand") return false;
  const auto found = under_way_.find(base::text_member(message, "errand"));
  const std::shared_ptr<RemoteTask> remote_task = found == under_way_.end() ? nullptr : found->second.lock();
  if (remote_task && (message.contains("end") || message.contains("lost"))) {
    under_way_.erase(found);
    remote_task->last_message = message;
    remote_task->ending.request_stop();
  } else if (remote_task) {
    remote_task->relay.handle(message);
  }
  return true;
}

Json RemoteTaskClient::run(int device, const Json& task, int channel, const std::stop_token& stop) {
  const std::string name = base::random_hex(8);
  const auto send = [&](Json message) {
    message.update({{"do", "errand"}, {"errand", name}});
    send_to_coordinator_(message);
  };
  const std::shared_ptr<RemoteTask> remote_task(new RemoteTask{SocketRelay(SocketRelay::Side::judge, channel, send)});
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(under_way_, [](const auto& each) { return each.second.expired(); });
    under_way_[name] = remote_task;
  }
  send({{"device", device}, {"task", task}});
  const std::stop_callback recall(stop, [&] { send({{"stop", true}}); });
  remote_task->relay.carry(remote_task->ending.get_token());

  const Json& last = remote_task->last_message;
  if (last.contains("lost")) throw sandbox::DeviceLost("NPU {}: {}", device, base::text_member(last, "lost"));
  remote_task->relay.deliver_rest(stop);
  if (last.at("end").contains("error")) throw base::Error("{}", base::text_member(last.at("end"), "error"));
  Json result = last.at("end");
  result["held_up_ms"] = base::integer_member(last, "held_up_ms");
  return result;
}

std::string RemoteTaskClient::reason_for_refusal() const {
  const std::scoped_lock lock(mutex_);
  return reason_for_refusal_;
}

}  // namespace opsmith::daemon
