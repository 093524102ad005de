#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/files.hpp"
#include "daemon/event_loop.hpp"

namespace opsmith::daemon {

/// Lines over a stream socket, on an event loop, which a slow peer never delays. Dropping it closes the socket.
class Channel {
 public:
  /// A longer line, or more than this unsent, ends the connection.
  static constexpr size_t kMostBytes = 16 * base::kMiB;

  /// No handler is called once the channel has been dropped.
  Channel(EventLoop& loop, base::Fd socket, std::function<void(const std::string&)> on_line,
          std::function<void()> on_closed);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  void send(const std::string& line);

 private:
  class Stream;
  std::shared_ptr<Stream> stream_;
};

/// Hands over each connection that comes to a listening socket, until it is dropped.
class SocketListener {
 public:
  SocketListener(EventLoop& loop, base::Fd listening, std::function<void(base::Fd)> on_connection);
  SocketListener(const SocketListener&) = delete;
  SocketListener& operator=(const SocketListener&) = delete;
  ~SocketListener();

 private:
  class Acceptor;
  std::shared_ptr<Acceptor> acceptor_;
};

}  // namespace opsmith::daemon
