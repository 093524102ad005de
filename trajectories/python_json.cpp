#include "trajectories/python_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/text.hpp"

namespace opsmith::trajectories {

std::string python_json(const Json& value) {
  if (value.is_number_float()) {
    // fmt chooses the digits and the exponent form as Python does, but leaves out a whole number's ".0".
    const std::string text = fmt::format("{}", value.get<double>());
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  }
  if (!value.is_structured()) return base::dump(value);
  std::vector<std::string> parts;
  for (const auto& [key, item] : value.items()) {
    parts.push_back((value.is_object() ? base::dump(Json(key)) + ": " : "") + python_json(item));
  }
  return (value.is_object() ? "{" : "[") + base::join(parts, ", ") + (value.is_object() ? "}" : "]");
}

void append_quoted(std::string& out, std::string_view text) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const auto has_byte_below = [](uint64_t word, uint64_t limit) {
    return (word - kOnes * limit) & ~word & kOnes * 0x80;
  };
  size_t size = out.size();
  out.resize(size + 2 * text.size() + 16);
  out[size++] = '"';
  for (size_t at = 0; at < text.size();) {
    // Eight bytes at a time, up to the next that needs an escape.
    if (uint64_t word = 0; std::endian::native == std::endian::little && at + sizeof(word) <= text.size()) {
      std::memcpy(&word, &text[at], sizeof(word));
      std::memcpy(&out[size], &word, sizeof(word));
      const uint64_t special =
          has_byte_below(word, ' ') | has_byte_below(word ^ kOnes * '"', 1) | has_byte_below(word ^ kOnes * '\\', 1);
      const size_t plain = std::countr_zero(special) / 8;
      at += plain;
      size += plain;
      if (special == 0) continue;
    }
    const char letter = text[at++];
    constexpr std::string_view kEscaped = "\n\"\\\t\r\b\f";
    if (const auto found = std::ranges::find(kEscaped, letter); found != kEscaped.end()) {
      out[size++] = '\\';
      out[size++] = "n\"\\trbf"[found - kEscaped.begin()];
    } else if (static_cast<unsigned char>(letter) < ' ') {
      out.resize(out.size() + 4);
      fmt::format_to(&out[size], "\\u{:04x}", int{letter});
      size += 6;
    } else {
      out[size++] = letter;
    }
  }
  out[size++] = '"';
  out.resize(size);
}

}  // namespace opsmith::trajectories
