#include "daemon/cluster/remote_task_runner.hpp"

#include <future>

#include "daemon/cluster/remote_backend.hpp"
#include "sandbox/jail/descriptors.hpp"

namespace opsmith::daemon {

struct RemoteTaskRunner::RemoteTask {
  RemoteTask(std::string its_name, const std::function<void(const Json&)>& send_to_coordinator)
      : name(std::move(its_name)), send([this, send_to_coordinator](Json message) {
          message.update({{"do", "errand"}, {"errand", name}});
          send_to_coordinator(message);
        }) {}

  std::string name;
  std::function<void(Json)> send;
  std::pair<base::Fd, base::Fd> channel = sandbox::make_socket_pair();  ///< Our end, and the jail's.
  SocketRelay relay{SocketRelay::Side::jail, channel.first.get(), send};
};

void RemoteTaskRunner::handle(const Json& message) {
  if (message.contains("task")) {
    remote_task_ = std::make_shared<RemoteTask>(message.at("errand"), callbacks_.send_to_coordinator);
    doing_ = std::jthread([this, remote_task = remote_task_, task = message.at("task"),
                           before = std::move(doing_)](const std::stop_token& stop) mutable {
      before = {};  // The card is free only when the last jail is gone.
      run_task(*remote_task, task, stop);
    });
  } else if (remote_task_ && message.at("errand") == remote_task_->name) {
    message.contains("stop") ? void(doing_.request_stop()) : remote_task_->relay.handle(message);
  }
}

void RemoteTaskRunner::run_task(RemoteTask& remote_task, const Json& task, const std::stop_token& stop) {
  sandbox::Backend* backend = nullptr;
  Json result;
  try {
    require_shared_files(task);
    backend = &callbacks_.backend_for(task.at("setup"));
    result = do_beside_relay(*backend, remote_task, task, stop);
  } catch (const base::Stopped&) {
    result = {{"stopped", true}};
  } catch (const std::exception& failure) {
    // Another node has been set up so for this campaign, which makes the failure this node's.
    if (backend == nullptr && !is_a_proof(task) && !stop.stop_requested())
      return callbacks_.send_to_coordinator({{"do", "unfit"}, {"why", failure.what()}});
    result = {{"error", fmt::format("on {}, {}", node_.name, failure.what())}};
  }
  result["node"] = node_.name;
  remote_task.send({{"end", result}});
}

Json RemoteTaskRunner::do_beside_relay(sandbox::Backend& backend, RemoteTask& remote_task, const Json& task,
                                       const std::stop_token& stop) const {
  std::stop_source working;
  const std::stop_callback pass_on(stop, [&] { working.request_stop(); });
  std::future<void> relaying = std::async(std::launch::async, [&] {
    try {
      remote_task.relay.carry(working.get_token());
    } catch (const std::exception&) {
      working.request_stop();
      throw;
    }
  });
  std::packaged_task<Json()> work(
      [&] { return do_task(backend, card_, task, remote_task.channel.second.get(), working.get_token()); });
  work();
  working.request_stop();
  relaying.get();
  remote_task.relay.send_rest();
  return work.get_future().get();
}

}  // namespace opsmith::daemon
