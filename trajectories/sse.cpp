#include "trajectories/sse.hpp"

#include <utility>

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
  if (line_.starts_with("data:")) {
    data_.append(line_, line_.starts_with("data: ") ? 6 : 5).append("\n");
  } else if (line_.empty() && !data_.empty()) {
    data_.pop_back();
    on_event_(std::exchange(data_, {}));
  }
  line_.clear();
}

}  // namespace opsmith::trajectories
