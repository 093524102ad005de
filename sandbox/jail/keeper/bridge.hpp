#pragma once

#include <cstdint>
#include <string>

#include "base/fd.hpp"

namespace opsmith::sandbox::keeper {

/// Listens on the jail's own loopback address. An invalid descriptor means failure, with errno set.
base::Fd listen_on_loopback(uint16_t port);

/// Joins each connection to a Unix socket, for programs that can only be given a URL.
[[noreturn]] void bridge(const base::Fd& listener, const std::string& socket_path);

}  // namespace opsmith::sandbox::keeper
