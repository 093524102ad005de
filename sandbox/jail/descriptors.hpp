#pragma once

#include <string_view>
#include <utility>

#include "base/fd.hpp"

namespace opsmith::sandbox {

std::pair<base::Fd, base::Fd> make_socket_pair();

/// Sends all of `bytes`, with `descriptor` unless that is -1. Never waits: false if the other end does not take them.
bool send_with_descriptor(const base::Fd& socket, std::string_view bytes, int descriptor);

}  // namespace opsmith::sandbox
