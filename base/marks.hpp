#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace opsmith::base {

/// Finds where one of up to 64 marks of four bytes starts, several times as fast as a regular expression would.
/// In a mark, a small letter stands for either case, `#` for a hexadecimal digit and `?` for any byte.
class Marks {
 public:
  Marks(std::initializer_list<std::string_view> marks);

  /// The first at or after `from`, or npos.
  size_t find(std::string_view text, size_t from) const;

 private:
  /// For each byte and each place in a mark: a bit for each mark that may have it there.
  std::array<std::array<uint64_t, 4>, 256> fits_{};
};

}  // namespace opsmith::base
