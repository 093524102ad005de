#pragma once

#include <httplib.h>

namespace opsmith::daemon {

/// cpp-httplib with limits that its older versions lack: one request for each connection, of at most 32 KiB and 5 s,
/// and at most 64 connections taken at once, so that viewers cannot use up a campaign's memory or descriptors.
class BoundedServer : public httplib::Server {
 public:
  static constexpr int kThreads = 32;

  BoundedServer();

  /// The port, or -1. Port 0 takes any.
  int take_port(const std::string& address, int port);

 private:
  bool process_and_close_socket(socket_t socket) override;
};

}  // namespace opsmith::daemon
