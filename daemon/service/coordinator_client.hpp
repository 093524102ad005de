#pragma once

#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "base/files.hpp"
#include "base/json.hpp"

namespace opsmith::daemon {

/// One end of a connection to a coordinator: a line of JSON for each message. Safe across threads.
class CoordinatorClient {
 public:
  using Listener = std::function<void(const Json&)>;

  /// Null if nobody listens there.
  static std::unique_ptr<CoordinatorClient> connect(const fs::path& socket);

  /// `on_lost` is called, on another thread, if the coordinator goes away.
  explicit CoordinatorClient(base::Fd connection, std::function<void()> on_lost = {});
  CoordinatorClient(const CoordinatorClient&) = delete;
  CoordinatorClient& operator=(const CoordinatorClient&) = delete;
  ~CoordinatorClient();

  /// The listener gets what is no answer, on another thread, and then `{"do": "lost"}` if the coordinator goes away.
  /// The one before it is not running, and is not called again, when this returns.
  void listen(Listener listener);
  void tell(const Json& message);
  /// Throws an Error with the coordinator's words if it refuses. Never call it from a listener.
  Json ask(Json request, std::chrono::seconds patience = std::chrono::seconds(120));
  /// As if the coordinator had gone away: whoever waits for an answer gets an Error.
  void hang_up();

 private:
  void read_messages();
  void deliver(const Json& message);

  base::Fd connection_;
  std::function<void()> on_lost_;
  std::mutex writing_;
  std::mutex listening_;
  Listener listener_;
  std::mutex asking_;  ///< For the three that follow.
  std::map<int64_t, std::promise<Json>> unanswered_;
  int64_t next_number_ = 1;
  bool is_lost_ = false;
  std::jthread reader_;
};

}  // namespace opsmith::daemon
