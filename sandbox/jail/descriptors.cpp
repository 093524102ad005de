#include "sandbox/jail/descriptors.hpp"

#include <sys/socket.h>

#include <array>

#include "base/error.hpp"

namespace opsmith::sandbox {

std::pair<base::Fd, base::Fd> make_socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) base::throw_errno("make", "a socket");
  return {base::Fd(ends[0]), base::Fd(ends[1])};
}

}  // namespace opsmith::sandbox
