#include "daemon/cluster/socket_relay.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <boost/algorithm/hex.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "sandbox/jail/descriptors.hpp"

namespace opsmith::daemon {
namespace {

/// A socket that is ready for writing takes this much whole.
constexpr size_t kPieceBytes = 32 * base::kKiB;
/// More than a socket holds.
constexpr int kMostLastPieces = 32;

}  // namespace

SocketRelay::SocketRelay(std::string task, Side side, int socket, std::function<void(const Message&)> send)
    : task_(std::move(task)),
      side_(side),
      socket_(socket),
      send_(std::move(send)),
      wake_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!wake_) base::throw_errno("make", "a descriptor");
}

void SocketRelay::handle(const Message& message) {
  const std::scoped_lock lock(mutex_);
  if (const auto* piece = message.as<messages::TaskBytes>()) undelivered_.push_back(*piece);
  was_taken_ |= message.is<messages::TaskBytesTaken>();
  ::eventfd_write(wake_.get(), 1);
}

void SocketRelay::carry(const std::stop_token& until) {
  while (!until.stop_requested()) take_turn(true, until);
}

void SocketRelay::send_rest() {
  for (int count = 0; count < kMostLastPieces && send_piece(); ++count) continue;
}

void SocketRelay::deliver_rest(const std::stop_token& until) {
  const auto has_any = [this] {
    const std::scoped_lock lock(mutex_);
    return !undelivered_.empty();
  };
  while (socket_ >= 0 && has_any() && !until.stop_requested()) take_turn(false, until);
}

void SocketRelay::take_turn(bool may_send, const std::stop_token& until) {
  const std::stop_callback wake_on_stop(until, [this] { ::eventfd_write(wake_.get(), 1); });
  std::unique_lock lock(mutex_);
  const auto wanted = static_cast<short>((may_send && was_taken_ ? POLLIN : 0) | (undelivered_.empty() ? 0 : POLLOUT));
  lock.unlock();
  std::array<pollfd, 2> watched{{{socket_, wanted, 0}, {wake_.get(), POLLIN, 0}}};
  ::poll(watched.data(), watched.size(), -1);
  eventfd_t ignored = 0;
  ::eventfd_read(wake_.get(), &ignored);

  if ((watched[0].revents & POLLOUT) != 0) deliver_piece();
  const bool is_closed = (watched[0].revents & POLLIN) != 0 ? !send_piece() : (watched[0].revents & ~POLLOUT) != 0;
  if (is_closed) socket_ = -1;
}

bool SocketRelay::send_piece() {
  const auto [bytes, file] = sandbox::receive_with_descriptor(socket_, kPieceBytes);
  if (bytes.empty()) return false;
  messages::TaskBytes piece{task_, boost::algorithm::hex(bytes)};
  if (file && side_ == Side::judge) piece.file = fs::read_symlink(fmt::format("/proc/self/fd/{}", file.get()));
  std::unique_lock lock(mutex_);
  was_taken_ = false;
  lock.unlock();
  send_(std::move(piece));
  return true;
}

void SocketRelay::deliver_piece() {
  std::unique_lock lock(mutex_);
  const messages::TaskBytes piece = std::move(undelivered_.front());
  undelivered_.pop_front();
  lock.unlock();
  const std::string path = side_ == Side::jail ? piece.file : "";
  const base::Fd file(path.empty() ? -1 : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!path.empty() && !file) base::throw_errno("read", path);
  // It fails only if nobody reads any more.
  sandbox::send_with_descriptor(socket_, boost::algorithm::unhex(piece.hex), file.get());
  send_(messages::TaskBytesTaken{task_});
}

}  // namespace opsmith::daemon
