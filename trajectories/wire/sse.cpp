#include "trajectories/wire/sse.hpp"

#include <utility>

#include "base/text.hpp"

namespace opsmith::trajectories {

void SseParser::feed(std::string_view bytes) {
  for (const char byte : bytes) {
    if (std::exchange(after_carriage_return_, byte == '\r') && byte == '\n') continue;
    if (byte == '\r' || byte == '\n') {
      end_line();
    } else {
      line_ += byte;
    }
  }
}

void SseParser::end_line() {
  const std::string_view line = base::without_bom(line_);
  const std::string_view field = line.substr(0, line.find(':'));
  if (line.starts_with("data:")) {
    data_.append(line.substr(line.starts_with("data: ") ? 6 : 5)).append("\n");
  } else if (line.empty() && !data_.empty()) {
    data_.pop_back();
    on_event_(std::exchange(data_, {}));
  } else if (!field.empty() && field != "event" && field != "id" && field != "retry") {
    on_stray_line_(line);
  }
  line_.clear();
}

}  // namespace opsmith::trajectories
