#include "daemon/service/coordinator_client.hpp"

#include <sys/socket.h>

#include <array>

#include "base/error.hpp"
#include "daemon/service/control_socket.hpp"

namespace opsmith::daemon {
namespace {

constexpr const char* kCoordinatorIsGone = "the daemon has gone away";

}  // namespace

std::unique_ptr<CoordinatorClient> CoordinatorClient::connect(const fs::path& socket) {
  base::Fd connection = connect_privately(socket);
  if (!connection) return nullptr;
  auto client = std::make_unique<CoordinatorClient>(std::move(connection));
  client->send(messages::Hello{control_token()});
  return client;
}

CoordinatorClient::CoordinatorClient(base::Fd connection, std::function<void()> on_lost)
    : connection_(std::move(connection)), on_lost_(std::move(on_lost)), reader_([this](const std::stop_token& closing) {
        read_messages();
        if (closing.stop_requested()) return;
        if (on_lost_) on_lost_();
        deliver({messages::Disconnected()});
        const std::scoped_lock lock(asking_);
        is_lost_ = true;
        for (auto& [number, answer] : std::exchange(unanswered_, {}))
          answer.set_value(messages::Failure{kCoordinatorIsGone});
      }) {}

CoordinatorClient::~CoordinatorClient() {
  reader_.request_stop();
  hang_up();
}

void CoordinatorClient::hang_up() {
  ::shutdown(connection_.get(), SHUT_RDWR);
}

void CoordinatorClient::listen(Listener listener) {
  const std::scoped_lock lock(listening_);
  listener_ = std::move(listener);
}

// A failure is the reader's to notice.
void CoordinatorClient::write(const messages::Envelope& envelope) {
  const std::string line = encode(envelope) + '\n';
  const std::scoped_lock lock(writing_);
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t count = ::send(connection_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    if (count > 0) rest.remove_prefix(static_cast<size_t>(count));
  }
}

Message CoordinatorClient::await_reply(const Message& request, std::chrono::seconds time_limit) {
  std::unique_lock lock(asking_);
  if (is_lost_) throw base::Error("{}", kCoordinatorIsGone);
  const int64_t number = next_number_++;
  std::future<Message> coming = unanswered_[number].get_future();
  lock.unlock();
  write({request, number});
  if (coming.wait_for(time_limit) != std::future_status::ready)
    throw base::Error("the daemon has not answered for {} s", time_limit.count());
  Message reply = coming.get();
  if (const auto* failure = reply.as<messages::Failure>()) throw base::Error("{}", failure->error);
  return reply;
}

void CoordinatorClient::read_messages() {
  std::string unread;
  std::array<char, 16 * base::kKiB> buffer;
  for (ssize_t count = 0; (count = ::read(connection_.get(), buffer.data(), buffer.size())) != 0;) {
    if (count < 0 && errno != EINTR) return;
    unread.append(buffer.data(), static_cast<size_t>(std::max<ssize_t>(count, 0)));
    for (size_t end = 0; (end = unread.find('\n')) != std::string::npos; unread.erase(0, end + 1))
      deliver(messages::decode(std::string_view(unread).substr(0, end)));
  }
}

void CoordinatorClient::deliver(const messages::Envelope& envelope) {
  if (envelope.answers != 0) {
    const std::scoped_lock lock(asking_);
    if (auto waiting = unanswered_.extract(envelope.answers)) waiting.mapped().set_value(envelope.message);
    return;
  }
  const std::scoped_lock lock(listening_);
  if (listener_) listener_(envelope.message);
}

}  // namespace opsmith::daemon
