#pragma once

#include <utility>

#include "sandbox/jail/keeper/descriptor_passing.hpp"

namespace opsmith::sandbox {

std::pair<base::Fd, base::Fd> make_socket_pair();

}  // namespace opsmith::sandbox
