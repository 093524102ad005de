#include "daemon/hub/log_file.hpp"

#include "base/error.hpp"

namespace opsmith::daemon {

void add_to_log(const fs::path& log, std::string_view line, size_t limit) noexcept {
  constexpr int kOldLogsKept = 3;
  try {
    const auto of_age = [&](int age) { return age == 0 ? log.native() : fmt::format("{}.{}", log.native(), age); };
    std::error_code absent;
    if (const size_t size = fs::file_size(log, absent); !absent && size >= limit) {
      for (int age = kOldLogsKept; age > 0; --age) fs::rename(of_age(age - 1), of_age(age), absent);
    }
    base::append_file(log, std::string(line) + '\n');
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace opsmith::daemon
