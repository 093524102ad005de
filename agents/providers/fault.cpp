#include "agents/providers/fault.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::agents {
namespace {

using Kind = Fault::Kind;
using namespace std::chrono_literals;

/// A limit that takes longer to pass is a quota, whatever it is called.
constexpr auto kLongestRateLimit = 1h;
constexpr double kLongestDelaySeconds = 366.0 * 86400;

// Only these of the body, because some servers quote the request in it, and that may say anything.
std::string codes_in(const std::string& body) {
  static const RE2 kCode(R"re("(?:code|error_code|type)":\s*"?(\w+))re");
  std::string codes;
  re2::StringPiece rest = body;
  for (std::string code; RE2::FindAndConsume(&rest, kCode, &code);) codes += " <" + code + ">";
  return codes;
}

int status_inside(const std::string& words) {
  static const RE2 kStatus(R"(<([45]\d\d)>)");
  if (int status = 0; RE2::PartialMatch(words, kStatus, &status)) return status;
  for (const auto& [code, status] : {std::pair{"<rate_limit", 429},
                                     {"<1302>", 429},
                                     {"<authentication_error>", 401},
                                     {"<invalid_api_key>", 401},
                                     {"<permission_error>", 403},
                                     {"<invalid_request_error>", 400}}) {
    if (base::contains(words, code)) return status;
  }
  return 500;
}

Kind kind_of(int status, const std::string& words, std::chrono::milliseconds delay) {
  static const RE2 kQuota(
      "(?i)insufficient.{0,12}(balance|quota|credit|funds)|(credit|account) balance|balance (is "
      ")?(insufficient|exhausted)"
      "|exceeded.{1,14}current.{1,8}quota|spend(ing)?.limit|usage limit|billing cycle|limit exhausted"
      "|余额不足|使用上限|欠费|<(1113|1308|1310)>");
  static const RE2 kContextFull(
      "(?i)(prompt|input) is too long|exceeds? (the )?(available |model's )?context (window|size|limit)"
      "|exceeded model token limit|context_window_exceeded|maximum (context|model|allowed) length"
      "|context.length.exceeded|model's context length|context size has been exceeded|exceeds max length|<1261>"
      "|maximum input ids length cannot be greater than|maximum prompt length is \\d"
      "|messages (token length must be|len not) in \\(0, ?\\d|range of input length should be \\[1, ?\\d"
      "|context window exceeds limit|input token count (\\(\\d+\\) )?exceeds the maximum number of tokens"
      "|input length \\d+ exceeds the maximum length");
  // MindIE gives the same range for a prompt that is empty.
  static const RE2 kEmptyPrompt(R"((?i)messages (token length must be|len not) in \(0,.*\b(got|is) 0\b)");
  static const RE2 kNoSuchModel(
      R"((?i)model (\S+ )?(does not|not) exist|invalid model|unknown model|model_not_found|模型不存在)");

  if (status == 402 || RE2::PartialMatch(words, kQuota)) return Kind::quota;
  // The status comes first: a rate limit may speak of too many tokens.
  if (status == 429) return delay > kLongestRateLimit ? Kind::quota : Kind::rate_limit;
  if (status == 413 || (RE2::PartialMatch(words, kContextFull) && !RE2::PartialMatch(words, kEmptyPrompt)))
    return Kind::context_full;
  if (status == 401 || status == 403) return Kind::bad_key;
  if (status < 400 || status == 404 || status == 405 || RE2::PartialMatch(words, kNoSuchModel)) return Kind::not_found;
  return status == 408 || status == 409 || status >= 500 ? Kind::outage : Kind::bad_request;
}

}  // namespace

std::string Fault::describe() const {
  static constexpr std::array kNames{"context full",  "request refused", "rate limit",  "outage",
                                     "unreachable",   "quota exhausted", "key refused", "no such model or route",
                                     "unusable reply"};
  return fmt::format("{} ({})", kNames.at(static_cast<size_t>(kind)), text);
}

Fault classify(int status, const Headers& headers, const std::string& text, const std::string& body) {
  if (status == 0) return {Kind::unreachable, 0, text};
  const std::string type = header(headers, "content-type");
  const std::string words = text + codes_in(body);
  const std::chrono::milliseconds delay = advised_delay(headers);
  const int meant = status == 200 ? status_inside(words) : status;
  const Kind kind = kind_of(meant, words, delay);
  // Any web server answers something.
  const bool is_an_api = base::contains(type, "json") || base::contains(type, "event-stream");
  return {kind == Kind::outage && status == 200 && !is_an_api ? Kind::unreachable : kind, meant, text, delay};
}

std::chrono::milliseconds advised_delay(const Headers& headers) {
  const std::string advice = header(headers, "retry-after");
  double seconds = std::strtod(header(headers, "retry-after-ms").c_str(), nullptr) / 1000;
  if (!(seconds > 0)) seconds = std::strtod(advice.c_str(), nullptr);
  if (std::tm date = {}; !(seconds > 0) && ::strptime(advice.c_str(), "%a, %d %b %Y %H:%M:%S", &date) != nullptr) {
    seconds = std::difftime(::timegm(&date), std::time(nullptr));
  }
  return std::chrono::milliseconds(seconds > 0 ? static_cast<int64_t>(std::min(seconds, kLongestDelaySeconds) * 1000)
                                               : 0);
}

}  // namespace opsmith::agents
