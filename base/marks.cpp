#include "base/marks.hpp"

#include <cctype>

namespace opsmith::base {

Marks::Marks(std::initializer_list<std::string_view> marks) {
  uint64_t bit = 1;
  for (const std::string_view mark : marks) {
    for (int byte = 0; byte < 256; ++byte) {
      for (size_t place = 0; place < 4; ++place) {
        const char wanted = mark.at(place);
        if (wanted == '#' ? std::isxdigit(byte) != 0 : wanted == '?' || wanted == std::tolower(byte))
          fits_[byte][place] |= bit;
      }
    }
    bit <<= 1;
  }
}

size_t Marks::find(std::string_view text, size_t from) const {
  // The marks whose first one, two and three bytes have just been read.
  uint64_t one = 0;
  uint64_t two = 0;
  uint64_t three = 0;
#pragma GCC unroll 8
  for (size_t at = from; at < text.size(); ++at) {
    const auto& fits = fits_[static_cast<unsigned char>(text[at])];
    if ((three & fits[3]) != 0) return at - 3;
    three = two & fits[2];
    two = one & fits[1];
    one = fits[0];
  }
  return std::string_view::npos;
}

}  // namespace opsmith::base
