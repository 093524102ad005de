#include "daemon/cluster/remote_task_runner.hpp"

#include <future>

#include "daemon/cluster/remote_backend.hpp"
#include "sandbox/jail/descriptors.hpp"

namespace opsmith::daemon {

struct RemoteTaskRunner::RemoteTask {
  RemoteTask(const messages::StartTask& start, const std::function<void(const Message&)>& send)
      : name(start.task), work(start.work), relay(name, SocketRelay::Side::jail, channel.first.get(), send) {}

  std::string name;
  messages::RemoteWork work;
  std::pair<base::Fd, base::Fd> channel = sandbox::make_socket_pair();  ///< Our end, and the jail's.
  SocketRelay relay;
};

void RemoteTaskRunner::handle(const Message& message) {
  if (const auto* start = message.as<messages::StartTask>()) {
    remote_task_ = std::make_shared<RemoteTask>(*start, callbacks_.send_to_coordinator);
    doing_ = std::jthread([this, task = remote_task_, before = std::move(doing_)](const std::stop_token& stop) mutable {
      before = {};  // The card is free only when the last jail is gone.
      run_task(*task, stop);
    });
  } else if (remote_task_ && message.task() != nullptr && *message.task() == remote_task_->name) {
    message.is<messages::StopTask>() ? void(doing_.request_stop()) : remote_task_->relay.handle(message);
  }
}

void RemoteTaskRunner::run_task(RemoteTask& task, const std::stop_token& stop) {
  sandbox::Backend* backend = nullptr;
  messages::RemoteResult result;
  try {
    require_shared_files(task.work);
    backend = &callbacks_.backend_for(task.work.setup);
    result = do_beside_relay(*backend, task, stop);
  } catch (const base::Stopped&) {
    result.was_stopped = true;
  } catch (const std::exception& failure) {
    // Another node has been set up so for this campaign, which makes the failure this node's.
    if (backend == nullptr && task.work.kind != messages::RemoteWork::Kind::first_check && !stop.stop_requested())
      return callbacks_.send_to_coordinator(messages::WorkerUnfit{node_.name, failure.what()});
    result.error = fmt::format("on {}, {}", node_.name, failure.what());
  }
  result.node = node_.name;
  callbacks_.send_to_coordinator(messages::TaskEnded{task.name, result});
}

messages::RemoteResult RemoteTaskRunner::do_beside_relay(sandbox::Backend& backend, RemoteTask& task,
                                                         const std::stop_token& stop) const {
  std::stop_source working;
  const std::stop_callback pass_on(stop, [&] { working.request_stop(); });
  std::future<void> relaying = std::async(std::launch::async, [&] {
    try {
      task.relay.carry(working.get_token());
    } catch (const std::exception&) {
      working.request_stop();
      throw;
    }
  });
  std::packaged_task<messages::RemoteResult()> work(
      [&] { return do_remote_work(backend, card_, task.work, task.channel.second.get(), working.get_token()); });
  work();
  working.request_stop();
  relaying.get();
  task.relay.send_rest();
  return work.get_future().get();
}

}  // namespace opsmith::daemon
