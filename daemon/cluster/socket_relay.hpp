#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <stop_token>

#include "base/fd.hpp"
#include "daemon/service/messages.hpp"

namespace opsmith::daemon {

/// Carries the channel between the judge and a jail over messages, with one relay at each end. A piece is sent only
/// when the one before has been taken, so a candidate that floods its channel fills no buffer on the way.
class SocketRelay {
 public:
  /// An open file crosses as its path, and only from the judge: a jail must not name files for the judge to open.
  enum class Side { judge, jail };

  /// `socket` stays the caller's. It may be -1, for a run without a channel.
  SocketRelay(std::string task, Side side, int socket, std::function<void(const Message&)> send);

  /// Takes a message from the other relay, on any thread, and never waits.
  void handle(const Message& message);
  /// Throws if a file cannot be opened here.
  void carry(const std::stop_token& until);
  /// For when the jail has ended: what it wrote last is sent without waiting, and then delivered.
  void send_rest();
  void deliver_rest(const std::stop_token& until);

 private:
  void take_turn(bool may_send, const std::stop_token& until);
  bool send_piece();
  void deliver_piece();

  std::string task_;
  Side side_;
  int socket_;
  std::function<void(const Message&)> send_;
  base::Fd wake_;
  std::mutex mutex_;
  std::deque<messages::TaskBytes> undelivered_;
  bool was_taken_ = true;
};

}  // namespace opsmith::daemon
