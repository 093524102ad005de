#include "daemon/cluster/errand_runner.hpp"

#include <future>

#include "daemon/cluster/remote_backend.hpp"
#include "sandbox/jail/descriptors.hpp"

namespace opsmith::daemon {

struct ErrandRunner::Errand {
  Errand(std::string its_name, const std::function<void(const Json&)>& tell_hub)
      : name(std::move(its_name)), send([this, tell_hub](Json message) {
          message.update({{"do", "errand"}, {"errand", name}});
          tell_hub(message);
        }) {}

  std::string name;
  std::function<void(Json)> send;
  std::pair<base::Fd, base::Fd> channel = sandbox::make_socket_pair();  ///< Our end, and the jail's.
  Relay relay{Relay::Side::jail, channel.first.get(), send};
};

void ErrandRunner::hear(const Json& message) {
  if (message.contains("task")) {
    errand_ = std::make_shared<Errand>(message.at("errand"), outlets_.tell_hub);
    doing_ = std::jthread([this, errand = errand_, task = message.at("task"),
                           before = std::move(doing_)](const std::stop_token& stop) mutable {
      before = {};  // The card is free only when the last jail is gone.
      see_through(*errand, task, stop);
    });
  } else if (errand_ && message.at("errand") == errand_->name) {
    message.contains("stop") ? void(doing_.request_stop()) : errand_->relay.hear(message);
  }
}

void ErrandRunner::see_through(Errand& errand, const Json& task, const std::stop_token& stop) {
  sandbox::Backend* backend = nullptr;
  Json result;
  try {
    require_shared_files(task);
    backend = &outlets_.backend_for(task.at("setup"));
    result = do_beside_relay(*backend, errand, task, stop);
  } catch (const base::Stopped&) {
    result = {{"stopped", true}};
  } catch (const std::exception& failure) {
    // Another node has been set up so for this campaign, which makes the failure this node's.
    if (backend == nullptr && !is_a_proof(task) && !stop.stop_requested())
      return outlets_.tell_hub({{"do", "unfit"}, {"why", failure.what()}});
    result = {{"error", fmt::format("on {}, {}", node_.name, failure.what())}};
  }
  result["node"] = node_.name;
  errand.send({{"end", result}});
}

Json ErrandRunner::do_beside_relay(sandbox::Backend& backend, Errand& errand, const Json& task,
                                   const std::stop_token& stop) const {
  std::stop_source working;
  const std::stop_callback pass_on(stop, [&] { working.request_stop(); });
  std::future<void> relaying = std::async(std::launch::async, [&] {
    try {
      errand.relay.carry(working.get_token());
    } catch (const std::exception&) {
      working.request_stop();
      throw;
    }
  });
  std::packaged_task<Json()> work(
      [&] { return do_task(backend, card_, task, errand.channel.second.get(), working.get_token()); });
  work();
  working.request_stop();
  relaying.get();
  errand.relay.send_rest();
  return work.get_future().get();
}

}  // namespace opsmith::daemon
