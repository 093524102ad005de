#include "sandbox/jail/keeper/bridge.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <thread>

namespace opsmith::sandbox::keeper {
namespace {

void copy_stream(int from, int to) {
  std::array<char, 16384> buffer;
  for (ssize_t count = 0; (count = ::read(from, buffer.data(), buffer.size())) > 0;) {
    if (::send(to, buffer.data(), static_cast<size_t>(count), MSG_NOSIGNAL) != count) break;
  }
  ::shutdown(to, SHUT_WR);
}

void join(const base::Fd& client, const std::string& socket_path) {
  sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = {}};
  socket_path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  const base::Fd server(::socket(AF_UNIX, SOCK_STREAM, 0));
  if (::connect(server.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)) != 0) return;
  const int on = 1;
  ::setsockopt(client.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  const std::jthread replies(copy_stream, server.get(), client.get());
  copy_stream(client.get(), server.get());
}

}  // namespace

base::Fd listen_on_loopback(uint16_t port) {
  sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {}, .sin_zero = {}};
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  base::Fd listener(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const bool listening = ::bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)) == 0 &&
                         ::listen(listener.get(), SOMAXCONN) == 0;
  return listening ? std::move(listener) : base::Fd();
}

void bridge(const base::Fd& listener, const std::string& socket_path) {
  while (true) {
    base::Fd client(::accept(listener.get(), nullptr, nullptr));
    if (client) {
      std::thread(join, std::move(client), socket_path).detach();
    } else {
      ::usleep(10'000);  // Out of descriptors, most likely.
    }
  }
}

}  // namespace opsmith::sandbox::keeper
