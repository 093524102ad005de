#pragma once

#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "daemon/service/messages.hpp"

namespace opsmith::daemon {

/// One end of a connection to a coordinator. Safe across threads.
class CoordinatorClient {
 public:
  using Listener = std::function<void(const Message&)>;

  /// Null if nobody listens there.
  static std::unique_ptr<CoordinatorClient> connect(const fs::path& socket);
  /// `on_lost` is called, on another thread, if the coordinator goes away.
  explicit CoordinatorClient(base::Fd connection, std::function<void()> on_lost = {});
  CoordinatorClient(const CoordinatorClient&) = delete;
  CoordinatorClient& operator=(const CoordinatorClient&) = delete;
  ~CoordinatorClient();

  /// The listener gets what is no reply, on another thread, and then Disconnected if the coordinator goes away. The one
  /// before it is not running, and is not called again, when this returns.
  void listen(Listener listener);
  void send(const Message& message) { write({message}); }
  /// Throws an Error with the coordinator's words if it refuses. Never call it from a listener.
  template <typename Request>
  typename Request::Reply ask(const Request& request, std::chrono::seconds time_limit = std::chrono::seconds(120)) {
    return await_reply(request, time_limit).template get<typename Request::Reply>();
  }
  /// As if the coordinator had gone away: whoever waits for a reply gets an Error.
  void hang_up();

 private:
  void write(const messages::Envelope& envelope);
  Message await_reply(const Message& request, std::chrono::seconds time_limit);
  void read_messages();
  void deliver(const messages::Envelope& envelope);

  base::Fd connection_;
  std::function<void()> on_lost_;
  std::mutex writing_;
  std::mutex listening_;
  Listener listener_;
  std::mutex asking_;  ///< For the three that follow.
  std::map<int64_t, std::promise<Message>> unanswered_;
  int64_t next_number_ = 1;
  bool is_lost_ = false;
  std::jthread reader_;
};

}  // namespace opsmith::daemon
