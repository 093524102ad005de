#include "daemon/hub/hub_client.hpp"

#include <sys/socket.h>

#include <array>

#include "base/error.hpp"
#include "daemon/hub/control_socket.hpp"

namespace opsmith::daemon {
namespace {

constexpr const char* kHubIsGone = "the daemon has gone away";

}  // namespace

std::unique_ptr<HubClient> HubClient::connect(const fs::path& socket) {
  base::Fd connection = connect_privately(socket);
  if (!connection) return nullptr;
  auto client = std::make_unique<HubClient>(std::move(connection));
  client->tell({{"token", control_token()}});
  return client;
}

HubClient::HubClient(base::Fd connection, std::function<void()> on_lost)
    : connection_(std::move(connection)), on_lost_(std::move(on_lost)), reader_([this](const std::stop_token& closing) {
        read_messages();
        if (closing.stop_requested()) return;
        if (on_lost_) on_lost_();
        deliver({{"do", "lost"}});
        const std::scoped_lock lock(asking_);
        is_lost_ = true;
        for (auto& [number, answer] : std::exchange(unanswered_, {})) answer.set_value({{"error", kHubIsGone}});
      }) {}

HubClient::~HubClient() {
  reader_.request_stop();
  hang_up();
}

void HubClient::hang_up() {
  ::shutdown(connection_.get(), SHUT_RDWR);
}

void HubClient::listen(Listener listener) {
  const std::scoped_lock lock(listening_);
  listener_ = std::move(listener);
}

// A failure is the reader's to notice.
void HubClient::tell(const Json& message) {
  const std::string line = base::dump(message) + '\n';
  const std::scoped_lock lock(writing_);
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t count = ::send(connection_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    if (count > 0) rest.remove_prefix(static_cast<size_t>(count));
  }
}

Json HubClient::ask(Json request, std::chrono::seconds patience) {
  std::unique_lock lock(asking_);
  if (is_lost_) throw base::Error("{}", kHubIsGone);
  request["number"] = next_number_;
  std::future<Json> coming = unanswered_[next_number_++].get_future();
  lock.unlock();
  tell(request);
  if (coming.wait_for(patience) != std::future_status::ready)
    throw base::Error("the daemon has not answered for {} s", patience.count());
  Json answer = coming.get();
  if (answer.contains("error")) throw base::Error("{}", base::text_member(answer, "error"));
  answer.erase("answers");
  return answer;
}

void HubClient::read_messages() {
  std::string unread;
  std::array<char, 16 * base::kKiB> buffer;
  for (ssize_t count = 0; (count = ::read(connection_.get(), buffer.data(), buffer.size())) != 0;) {
    if (count < 0 && errno != EINTR) return;
    unread.append(buffer.data(), static_cast<size_t>(std::max<ssize_t>(count, 0)));
    for (size_t end = 0; (end = unread.find('\n')) != std::string::npos; unread.erase(0, end + 1))
      deliver(base::parse_json(std::string_view(unread).substr(0, end), "the daemon's message"));
  }
}

void HubClient::deliver(const Json& message) {
  if (message.contains("answers")) {
    const std::scoped_lock lock(asking_);
    if (auto waiting = unanswered_.extract(base::integer_member(message, "answers")))
      waiting.mapped().set_value(message);
    return;
  }
  const std::scoped_lock lock(listening_);
  if (listener_) listener_(message);
}

}  // namespace opsmith::daemon
