#pragma once

#include <httplib.h>

namespace opsmith::daemon {

/// cpp-httplib with limits that its older versions lack: one request for each connection, of at most 32 KiB and 5 s,
/// and few served at once, so that viewers cannot use up a campaign's memory or descriptors.
class BoundedServer : public httplib::Server {
 public:
  static constexpr int kMostServed = 32;

  BoundedServer();

  /// The port, or -1. Port 0 takes any.
  int take_port(const std::string& address, int port);
  /// A POST to that path may bring a body of that size, in 30 s. Any other body is ignored.
  void allow_body(const std::string& path, size_t bytes) { largest_bodies_[path] = bytes; }

  // These two are for a handler that waits for long.

  /// Its connection no longer counts among those that are served. False if too many wait like this already.
  bool let_others_pass();
  static bool has_caller_gone();

 private:
  bool process_and_close_socket(socket_t socket) override;

  std::map<std::string, size_t> largest_bodies_;
  std::atomic<size_t> waiting_ = 0;
};

}  // namespace opsmith::daemon
