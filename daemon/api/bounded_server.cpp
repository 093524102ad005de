#include "daemon/api/bounded_server.hpp"

#include <poll.h>
#include <sys/resource.h>

#include <array>
#include <future>

#include "base/files.hpp"
#include "base/slots.hpp"

namespace opsmith::daemon {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostRequestBytes = 32 * base::kKiB;
constexpr std::chrono::seconds kPatienceWithAViewer(5);
constexpr std::chrono::seconds kPatienceWithABody(30);
constexpr size_t kMostWaitingConnections = 4096;
/// Of a body that is refused, so much is read all the same.
constexpr size_t kMostBytesDiscarded = 256 * base::kMiB;

class BoundedStream : public httplib::Stream {
 public:
  BoundedStream(int socket, const std::atomic<socket_t>& listening) : socket_(socket), listening_(listening) {}

  bool is_readable() const override { return await(POLLIN, read_by_); }
  // Which of these the library has depends on its version, so none can say `override`.
  // NOLINTBEGIN(modernize-use-override,clang-diagnostic-inconsistent-missing-override)
  bool is_writable() const {
    pollfd gone{socket_, POLLRDHUP, 0};
    return ::poll(&gone, 1, 0) == 0;
  }
  bool wait_readable() const { return is_readable(); }
  bool wait_writable() const { return is_writable(); }
  time_t duration() const { return 0; }
  // NOLINTEND(modernize-use-override,clang-diagnostic-inconsistent-missing-override)

  ssize_t read(char* bytes, size_t size) override {
    const ssize_t count = taken_ < most_bytes_ && is_readable() ? ::recv(socket_, bytes, size, 0) : -1;
    taken_ += static_cast<size_t>(std::max<ssize_t>(count, 0));
    return count;
  }

  ssize_t write(const char* bytes, size_t size) override {
    for (size_t sent = 0; sent < size;) {
      if (!await(POLLOUT, std::chrono::steady_clock::now() + kPatienceWithAViewer)) return -1;
      const ssize_t count = ::send(socket_, bytes + sent, size - sent, MSG_NOSIGNAL | MSG_DONTWAIT);
      if (count < 0) return -1;
      sent += static_cast<size_t>(count);
    }
    return static_cast<ssize_t>(size);
  }

  /// Chunks take more bytes than they hold.
  void expect_body(size_t bytes) {
    most_bytes_ += 8 * bytes;
    read_by_ += kPatienceWithABody;
    has_body_ = true;
  }

  /// Closing with bytes unread would reset the connection, and a caller that is still sending would miss its answer.
  void discard_rest() {
    most_bytes_ = kMostBytesDiscarded;
    read_by_ = std::min(read_by_, std::chrono::steady_clock::now() + kPatienceWithAViewer);
    for (std::array<char, 16 * base::kKiB> bytes; has_body_ && read(bytes.data(), bytes.size()) > 0;) continue;
  }

  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  // The library would refuse a descriptor above 1023, as a large campaign's are.
  socket_t socket() const override { return INVALID_SOCKET; }

 private:
  bool await(short event, std::chrono::steady_clock::time_point deadline) const {
    for (pollfd watched{socket_, event, 0}; std::chrono::steady_clock::now() < deadline;) {
      if (::poll(&watched, 1, 100) > 0) return true;
      if (listening_ == INVALID_SOCKET) break;
    }
    return false;
  }

  int socket_;
  const std::atomic<socket_t>& listening_;
  std::chrono::steady_clock::time_point read_by_ = std::chrono::steady_clock::now() + kPatienceWithAViewer;
  size_t most_bytes_ = kMostRequestBytes;
  size_t taken_ = 0;
  bool has_body_ = false;
};

/// What a connection's thread knows of it.
struct ServedConnection {
  base::Slots::Slot place;
  const BoundedStream* stream = nullptr;
  std::shared_ptr<void> counted_as_waiting;
};
thread_local ServedConnection served_connection;

/// Gives each connection a thread, and makes those past the limit wait in the kernel.
class BoundedQueue : public httplib::TaskQueue {
 public:
  /// Nothing before version 0.15, and then whether it was taken.
  using Taken = decltype(std::declval<httplib::TaskQueue&>().enqueue({}));

  Taken enqueue(std::function<void()> task) override {
    const auto serve = [task = std::move(task), place = std::make_shared<base::Slots::Slot>(places_.take({}))] {
      served_connection.place = std::move(*place);
      task();
      served_connection = {};
    };
    std::erase_if(threads_, [](const auto& thread) { return thread.wait_for(0s) == std::future_status::ready; });
    while (!start(serve)) std::this_thread::sleep_for(100ms);
    return Taken(true);
  }
  void shutdown() override { threads_.clear(); }

 private:
  bool start(const std::function<void()>& serve) try {
    threads_.push_back(std::async(std::launch::async, serve));
    return true;
  } catch (const std::system_error&) {
    return false;  // The machine allows no more threads, until one has ended.
  }

  base::Slots places_{BoundedServer::kMostServed};
  std::vector<std::future<void>> threads_;
};

}  // namespace

BoundedServer::BoundedServer() {
  new_task_queue = [] { return new BoundedQueue; };
  // The default is SO_REUSEPORT, under which a port in use would be shared.
  set_socket_options([](int socket) {
    const int on = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  });
  set_tcp_nodelay(true);
}

int BoundedServer::take_port(const std::string& address, int port) {
  const int taken = port == 0 ? bind_to_any_port(address) : bind_to_port(address, port) ? port : -1;
  if (taken > 0) ::listen(svr_sock_, SOMAXCONN);  // The library's backlog is 5.
  return taken;
}

// Half of the descriptors are left for the work that they wait for.
bool BoundedServer::let_others_pass() {
  rlimit descriptors = {};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  served_connection.counted_as_waiting = {nullptr, [this](void* /*nothing*/) { --waiting_; }};
  if (++waiting_ > std::min<size_t>(kMostWaitingConnections, descriptors.rlim_cur / 2)) return false;
  served_connection.place.reset();
  return true;
}

bool BoundedServer::has_caller_gone() {
  return !served_connection.stream->is_writable();
}

bool BoundedServer::process_and_close_socket(socket_t socket) {
  const base::Fd connection(socket);
  BoundedStream stream(socket, svr_sock_);
  served_connection.stream = &stream;
  bool is_closed = false;
  const auto simplify = [&](httplib::Request& request) {
    // Brotli would take seconds for a long list, and a body is plain JSON whatever curl calls it.
    for (const char* name : {"Accept-Encoding", "Content-Encoding", "Content-Type"}) request.headers.erase(name);
    request.ranges.clear();
    const bool has_body = request.has_header("Content-Length") || request.has_header("Transfer-Encoding");
    if (has_body && request.method == "POST" && largest_bodies_.contains(request.path))
      return stream.expect_body(largest_bodies_.at(request.path));
    for (const char* name : {"Transfer-Encoding", "Content-Length"}) request.headers.erase(name);
    request.set_header("Content-Length", "0");
  };
  // Later versions also take the two ends' addresses, which no route needs.
  const bool is_answered = [&](auto& server) {
    if constexpr (requires { server.process_request(stream, true, is_closed, simplify); }) {
      return server.process_request(stream, true, is_closed, simplify);
    } else {
      return server.process_request(stream, "", 0, "", 0, true, is_closed, simplify);
    }
  }(*this);
  ::shutdown(socket, SHUT_WR);
  stream.discard_rest();
  return is_answered;
}

}  // namespace opsmith::daemon
