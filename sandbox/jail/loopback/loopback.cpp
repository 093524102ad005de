// Preloaded into an agent whose jail has no network namespace, and may make only Unix sockets. It gets one of those
// when it asks for TCP, and one port of 127.0.0.1 leads to the gateway's socket. Seccomp, not this, closes the network.

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace {

/// A priority means nothing to a Unix socket, and as a mark it outlasts dup and fork.
constexpr int kMark = 5;

void mark_as_tcp(int fd) {
  ::syscall(SYS_setsockopt, fd, SOL_SOCKET, SO_PRIORITY, &kMark, sizeof(kMark));
}

bool stands_for_tcp(int fd) {
  const int earlier_error = errno;
  int priority = 0;
  socklen_t size = sizeof(priority);
  ::getsockopt(fd, SOL_SOCKET, SO_PRIORITY, &priority, &size);
  errno = earlier_error;
  return priority == kMark;
}

sockaddr_in gateway_address() {
  const char* port = std::getenv("OPSMITH_LOOPBACK_PORT");
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<uint16_t>(std::strtoul(port != nullptr ? port : "", nullptr, 10))),
          .sin_addr = {htonl(INADDR_LOOPBACK)},
          .sin_zero = {}};
}

int name_of(long call, int fd, sockaddr* address, socklen_t* size) {
  if (!stands_for_tcp(fd)) return static_cast<int>(::syscall(call, fd, address, size));
  const sockaddr_in name = gateway_address();
  std::memcpy(address, &name, std::min<size_t>(*size, sizeof(name)));
  *size = sizeof(name);
  return 0;
}

}  // namespace

extern "C" {

int socket(int domain, int type, int protocol) noexcept {
  if (domain != AF_INET || (type & ~(SOCK_CLOEXEC | SOCK_NONBLOCK)) != SOCK_STREAM)
    return static_cast<int>(::syscall(SYS_socket, domain, type, protocol));
  const auto fd = static_cast<int>(::syscall(SYS_socket, AF_UNIX, type, 0));
  if (fd >= 0) mark_as_tcp(fd);
  return fd;
}

int connect(int fd, const sockaddr* address, socklen_t size) {
  if (!stands_for_tcp(fd)) return static_cast<int>(::syscall(SYS_connect, fd, address, size));
  const sockaddr_in gateway = gateway_address();
  sockaddr_in wanted = {};
  std::memcpy(&wanted, address, std::min<size_t>(size, sizeof(wanted)));
  const char* path = std::getenv("OPSMITH_LOOPBACK_SOCKET");
  if (path == nullptr || wanted.sin_port != gateway.sin_port || wanted.sin_addr.s_addr != gateway.sin_addr.s_addr) {
    errno = ENETUNREACH;
    return -1;
  }
  sockaddr_un local = {.sun_family = AF_UNIX, .sun_path = {}};
  std::strncpy(local.sun_path, path, sizeof(local.sun_path) - 1);
  if (::syscall(SYS_connect, fd, &local, sizeof(local)) != 0) return -1;
  mark_as_tcp(fd);  // The keeper may have put another socket in its place.
  return 0;
}

int setsockopt(int fd, int level, int name, const void* value, socklen_t size) noexcept {
  if (level != SOL_SOCKET && stands_for_tcp(fd)) return 0;
  return static_cast<int>(::syscall(SYS_setsockopt, fd, level, name, value, size));
}

int getsockname(int fd, sockaddr* address, socklen_t* size) noexcept {
  return name_of(SYS_getsockname, fd, address, size);
}

int getpeername(int fd, sockaddr* address, socklen_t* size) noexcept {
  return name_of(SYS_getpeername, fd, address, size);
}
}
