#pragma once

#include "base/files.hpp"

namespace opsmith::daemon {

/// Adds a line to a log. One that has reached `limit` becomes `.1` first, and three such are kept.
/// Never throws: no work is worth less than its log.
void add_to_log(const fs::path& log, std::string_view line, size_t limit = 8 * base::kMiB) noexcept;

}  // namespace opsmith::daemon
