#pragma once

#include <cstdint>
#include <string>

namespace opsmith::daemon {

/// Reads `--until`, in local time: "08:00" is the next such time after `now_ms`, and "2026-03-01 08:00" is that one.
/// Seconds may follow. Throws an Error that names the flag.
int64_t parse_until(const std::string& text, int64_t now_ms);

}  // namespace opsmith::daemon
