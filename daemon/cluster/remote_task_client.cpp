#include "daemon/cluster/remote_task_client.hpp"

#include <utility>

#include "base/hash.hpp"

namespace opsmith::daemon {

bool RemoteTaskClient::handle(const Message& message) {
  const std::scoped_lock lock(mutex_);
  if (const auto* refusal = message.as<messages::NoWorkers>()) {
    reason_for_refusal_ = refusal->why;
    std::exchange(refusal_, {}).request_stop();
    return true;
  }
  if (message.task() == nullptr) return false;
  const auto found = under_way_.find(*message.task());
  const std::shared_ptr<RemoteTask> task = found == under_way_.end() ? nullptr : found->second.lock();
  if (task && (message.is<messages::TaskEnded>() || message.is<messages::TaskLost>())) {
    under_way_.erase(found);
    task->last_message = message;
    task->ending.request_stop();
  } else if (task) {
    task->relay.handle(message);
  }
  return true;
}

messages::RemoteResult RemoteTaskClient::run(int device, const messages::RemoteWork& work, int channel,
                                             const std::stop_token& stop) {
  const std::string name = base::random_hex(8);
  const std::shared_ptr<RemoteTask> task(
      new RemoteTask{SocketRelay(name, SocketRelay::Side::judge, channel, send_to_coordinator_)});
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(under_way_, [](const auto& each) { return each.second.expired(); });
    under_way_[name] = task;
  }
  send_to_coordinator_(messages::StartTask{name, device, work});
  const std::stop_callback recall(stop, [&] { send_to_coordinator_(messages::StopTask{name}); });
  task->relay.carry(task->ending.get_token());

  if (const auto* lost = task->last_message.as<messages::TaskLost>())
    throw sandbox::DeviceLost("NPU {}: {}", device, lost->why);
  task->relay.deliver_rest(stop);
  messages::RemoteResult result = task->last_message.get<messages::TaskEnded>().result;
  if (result.error) throw base::Error("{}", *result.error);
  return result;
}

std::shared_ptr<sandbox::Lease> RemoteTaskClient::lease_unless_refused(const sandbox::LeaseSource& leases,
                                                                       const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  std::stop_source waiting;
  const std::stop_callback on_stop(stop, [&] { waiting.request_stop(); });
  const std::stop_callback on_refusal(refusal_.get_token(), [&] { waiting.request_stop(); });
  lock.unlock();
  try {
    return leases(waiting.get_token());
  } catch (const base::Stopped&) {
    if (stop.stop_requested()) throw;
    lock.lock();
    throw base::Error("Slurm gives no worker: {}", reason_for_refusal_);
  }
}

}  // namespace opsmith::daemon
