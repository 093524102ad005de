#include "daemon/channel.hpp"

#include <sys/socket.h>

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>

namespace opsmith::daemon {

/// Asio only watches the descriptor, which stays ours.
class WatchedSocket {
 public:
  using Descriptor = boost::asio::posix::stream_descriptor;

  WatchedSocket(EventLoop& loop, base::Fd file) : file_(std::move(file)), watch_(loop.context(), file_.get()) {
    watch_.non_blocking(true);
  }
  WatchedSocket(const WatchedSocket&) = delete;
  WatchedSocket& operator=(const WatchedSocket&) = delete;
  ~WatchedSocket() { close(); }

  void close() {
    if (!file_) return;
    watch_.release();
    file_.close();
  }

 protected:
  void when(Descriptor::wait_type ready, std::function<void()> step) {
    if (!file_) return;
    watch_.async_wait(ready, [this, step = std::move(step)](boost::system::error_code failure) {
      if (!failure && file_) step();
    });
  }

  base::Fd file_;
  Descriptor watch_;
};

class Channel::Stream : public WatchedSocket, public std::enable_shared_from_this<Stream> {
 public:
  using WatchedSocket::WatchedSocket;

  std::function<void(const std::string&)> on_line;
  std::function<void()> on_closed;

  void await_input() {
    when(Descriptor::wait_read, [self = shared_from_this()] { self->read(); });
  }

  void send(const std::string& line) {
    if (!file_) return;
    const bool was_idle = unsent_.empty();
    unsent_.append(line).push_back('\n');
    if (was_idle) write();
    if (unsent_.size() <= kMostBytes) return;
    ::shutdown(file_.get(), SHUT_RDWR);  // The reader then finds it closed.
    unsent_.clear();
  }

 private:
  void read() {
    std::array<char, 64 * base::kKiB> buffer;
    const ssize_t count = ::read(file_.get(), buffer.data(), buffer.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return await_input();
    if (count <= 0 || partial_.size() > kMostBytes) {
      close();
      return on_closed();
    }
    std::string_view rest(buffer.data(), static_cast<size_t>(count));
    for (size_t end = 0; file_ && (end = rest.find('\n')) != std::string_view::npos; rest.remove_prefix(end + 1)) {
      on_line(std::exchange(partial_, "").append(rest.substr(0, end)));
    }
    partial_.append(rest);
    // Asio reports only new input, and some may be left.
    boost::asio::post(watch_.get_executor(), [self = shared_from_this()] {
      if (self->file_) self->read();
    });
  }

  void write() {
    while (!unsent_.empty()) {
      const ssize_t count = ::send(file_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
      if (count < 0 && errno == EAGAIN)
        return when(Descriptor::wait_write, [self = shared_from_this()] { self->write(); });
      unsent_.erase(0, count < 0 ? std::string::npos : static_cast<size_t>(count));
    }
  }

  std::string partial_;
  std::string unsent_;
};

Channel::Channel(EventLoop& loop, base::Fd socket, std::function<void(const std::string&)> on_line,
                 std::function<void()> on_closed)
    : stream_(std::make_shared<Stream>(loop, std::move(socket))) {
  stream_->on_line = std::move(on_line);
  stream_->on_closed = std::move(on_closed);
  stream_->await_input();
}

Channel::~Channel() {
  stream_->close();
}

void Channel::send(const std::string& line) {
  stream_->send(line);
}

class SocketListener::Acceptor : public WatchedSocket, public std::enable_shared_from_this<Acceptor> {
 public:
  using WatchedSocket::WatchedSocket;

  std::function<void(base::Fd)> on_connection;

  void await_connection() {
    when(Descriptor::wait_read, [self = shared_from_this()] {
      while (base::Fd socket{::accept4(self->file_.get(), nullptr, nullptr, SOCK_CLOEXEC)})
        self->on_connection(std::move(socket));
      self->await_connection();
    });
  }
};

SocketListener::SocketListener(EventLoop& loop, base::Fd listening, std::function<void(base::Fd)> on_connection)
    : acceptor_(std::make_shared<Acceptor>(loop, std::move(listening))) {
  acceptor_->on_connection = std::move(on_connection);
  acceptor_->await_connection();
}

SocketListener::~SocketListener() {
  acceptor_->close();
}

}  // namespace opsmith::daemon
