#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/fd.hpp"

namespace opsmith::sandbox {

/// Sends all of `bytes`, with `descriptor` unless that is -1. Never waits: false if the other end does not take them.
bool send_with_descriptor(int socket, std::string_view bytes, int descriptor);

/// Up to `most` bytes, and the descriptor that came with them, if any. Never waits: empty if there is nothing.
std::pair<std::string, base::Fd> receive_with_descriptor(int socket, size_t most);

}  // namespace opsmith::sandbox
