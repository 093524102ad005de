#include "agents/drivers/cli_output_parser.hpp"

#include <re2/re2.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace opsmith::agents {
namespace {

constexpr size_t kMaxLineBytes = base::kMiB;

bool names_a_login_or_limit(const std::string& text) {
  static const RE2 kWords("(?i)not logged in|run /login|oauth token|rate.limit|usage limit|hit your.{0,20} limit");
  return RE2::PartialMatch(text, kWords);
}

Json result_event_in(const std::string& line) {
  if (!line.starts_with('{') || !base::contains(line, "\"result\"")) return nullptr;
  try {
    Json event = base::parse_json(line, "an event");
    return base::text_member(event, "type") == "result" ? event : nullptr;
  } catch (const base::Error&) {
    return nullptr;
  }
}

}  // namespace

void CliOutputParser::read(std::string_view output) {
  for (const char letter : output) {
    if (letter == '\n') {
      end_line();
    } else if (line_.size() < kMaxLineBytes) {
      line_ += letter;
    }
  }
}

void CliOutputParser::end_line() {
  const std::string line = std::exchange(line_, {});
  if (base::trim(line).empty()) return;
  last_line_ = line.starts_with('{') ? "" : base::headline(line);
  const Json event = result_event_in(line);
  has_finished_ = !event.is_null();
  if (!has_finished_) return;
  const std::string text = base::headline(base::text_member(event, "result"));
  const int64_t status = base::integer_member(event, "api_error_status");
  const bool was_kept_from_work = status == 429 || status == 529 || names_a_login_or_limit(text);
  reported_ = base::member(event, "is_error") != true || !was_kept_from_work ? ""
              : text.empty()                                                 ? fmt::format("HTTP {}", status)
                                                                             : text;
}

std::string CliOutputParser::access_error(bool has_asked_a_model) const {
  CliOutputParser whole = *this;
  whole.end_line();
  if (!whole.reported_.empty() || has_asked_a_model) return whole.reported_;
  return names_a_login_or_limit(whole.last_line_) ? whole.last_line_ : "";
}

}  // namespace opsmith::agents
