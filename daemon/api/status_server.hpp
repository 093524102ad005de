#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <thread>

#include "base/json.hpp"
#include "daemon/campaign/board.hpp"

namespace httplib {
class Server;
}

namespace opsmith::daemon {

/// Serves the status page and its JSON on the loopback address, read-only, on threads of its own.
class StatusServer {
 public:
  /// Port 0 takes any. Throws if the port is in use.
  StatusServer(const Plan& plan, const SharedBoard& board, const std::function<Json()>& hub_status, uint16_t port);
  ~StatusServer();

  std::string url() const;

 private:
  std::unique_ptr<httplib::Server> server_;
  int port_ = 0;
  std::thread listening_;
};

}  // namespace opsmith::daemon
