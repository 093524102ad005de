#pragma once

#include <map>
#include <string>
#include <string_view>

namespace opsmith::trajectories {

/// Half a surrogate pair, which JavaScript and Python write and no UTF-8 can hold, becomes U+FFFD. The length stays.
void replace_lone_surrogates(std::string& json);

/// Mends a stream of JSON events whose server cuts a character between two of them.
class CutCharacters {
 public:
  /// Takes whole lines. The start of a character at a string's end moves to that member's next string.
  std::string mend(std::string lines);

 private:
  std::string mend_line(std::string_view line);

  std::map<std::string, std::string> held_;  ///< By the member's name and its event's indexes.
};

}  // namespace opsmith::trajectories
