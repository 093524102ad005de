#include "daemon/campaign/until.hpp"

#include <re2/re2.h>

#include <ctime>

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::daemon {

int64_t parse_until(const std::string& text, int64_t now_ms) {
  static const RE2 kTime(R"((?:(\d{4})[-/](\d\d?)[-/](\d\d?)[ T]+)?([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?)");
  const auto refusal = [&] {
    return base::Error("--until: '{}' is not a time; write 08:00, or \"2026-03-01 08:00\"", base::headline(text));
  };
  std::string year, month, day, second;
  int hour = 0, minute = 0;
  if (!RE2::FullMatch(base::replace_all(base::trim(text), "：", ":"), kTime, &year, &month, &day, &hour, &minute,
                      &second))
    throw refusal();

  const std::time_t now = now_ms / 1000;
  std::tm wanted = {};
  ::localtime_r(&now, &wanted);
  wanted.tm_hour = hour;
  wanted.tm_min = minute;
  wanted.tm_sec = second.empty() ? 0 : std::stoi(second);
  wanted.tm_isdst = -1;
  if (!year.empty()) {
    wanted.tm_year = std::stoi(year) - 1900;
    wanted.tm_mon = std::stoi(month) - 1;
    wanted.tm_mday = std::stoi(day);
  }
  std::tm found = wanted;
  const std::time_t then = std::mktime(&found);
  if (found.tm_mon != wanted.tm_mon || found.tm_mday != wanted.tm_mday) throw refusal();
  if (!year.empty() || then > now) return then * 1000;
  ++wanted.tm_mday;  // Not 24 hours: the clocks may change in the night.
  return std::mktime(&wanted) * 1000;
}

}  // namespace opsmith::daemon
