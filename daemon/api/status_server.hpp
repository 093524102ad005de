#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <thread>

#include "daemon/api/access.hpp"
#include "daemon/api/catalog.hpp"

namespace opsmith::daemon {

class BoundedServer;
struct RewardService;

/// Serves the status page and the API, on threads of its own.
class StatusServer {
 public:
  /// Throws an Error that names `--http` if the port is in use.
  StatusServer(Catalog::Sources sources, HttpAccess access, const RewardService* rewards = nullptr);
  ~StatusServer();

  std::string url() const { return access_.url(); }

 private:
  void guard();
  void route_summaries();
  void route_histories();
  void route_events();

  Catalog catalog_;
  HttpAccess access_;
  const RewardService* rewards_;
  std::stop_source stopping_;
  std::atomic<int> streams_ = 0;
  std::unique_ptr<BoundedServer> server_;
  std::thread listening_;
};

}  // namespace opsmith::daemon
