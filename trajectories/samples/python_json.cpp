#include "trajectories/samples/python_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/text.hpp"

namespace opsmith::trajectories {
namespace {

constexpr size_t kStretch = 64;
constexpr size_t kLongestEscape = 6;

/// For each byte that has a short escape, what follows the backslash.
constexpr std::array<char, 256> kShortEscapes = [] {
  constexpr std::string_view kBytes = "\n\"\\\t\r\b\f";
  std::array<char, 256> letters{};
  for (size_t i = 0; i < kBytes.size(); ++i) letters[static_cast<unsigned char>(kBytes[i])] = "n\"\\trbf"[i];
  return letters;
}();

/// A bit for each byte of a stretch, the lowest for the first.
uint64_t places_to_escape(const char* stretch) {
  using Block = unsigned char __attribute__((vector_size(16)));
  constexpr Block kBits{1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  const auto sum_of_bytes = [](uint64_t word) { return word * 0x0101010101010101 >> 56; };
  uint64_t places = 0;
#pragma GCC unroll 4
  for (size_t at = 0; at < kStretch; at += sizeof(Block)) {
    Block block;
    std::memcpy(&block, stretch + at, sizeof(block));
    const auto [low, high] =
        std::bit_cast<std::array<uint64_t, 2>>(((block < ' ') | (block == '"') | (block == '\\')) & kBits);
    places |= (sum_of_bytes(low) | sum_of_bytes(high) << 8) << at;
  }
  return places;
}

char* put_escape(char* to, unsigned char byte) {
  if (kShortEscapes[byte] == 0) return fmt::format_to(to, "\\u{:04x}", byte);
  to[0] = '\\';
  to[1] = kShortEscapes[byte];
  return to + 2;
}

}  // namespace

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

// nlohmann/json's own quoting takes 7 s for a gigabyte, against 0.5 s here, and an export is mostly quoted text.
void append_quoted(std::string& out, std::string_view text) {
  // Each copy takes a whole stretch, which is quicker than one of the right length, and so both ends have spare room.
  std::array<char, 2 * kStretch> last{};
  std::array<char, 4096> buffer;
  char* to = buffer.data();
  *to++ = '"';
  for (size_t start = 0; start < text.size(); start += kStretch) {
    if (to > buffer.data() + buffer.size() - (kLongestEscape + 2) * kStretch) {
      out.append(buffer.data(), to - buffer.data());
      to = buffer.data();
    }
    const size_t size = std::min(kStretch, text.size() - start);
    const char* from = &text[start];
    if (text.size() - start < last.size()) from = static_cast<char*>(std::memcpy(last.data(), from, size));
    size_t copied = 0;
    for (uint64_t left = places_to_escape(from) & (~uint64_t{0} >> (kStretch - size)); left != 0; left &= left - 1) {
      const size_t at = std::countr_zero(left);
      std::memcpy(to, from + copied, kStretch);
      to = put_escape(to + (at - copied), from[at]);
      copied = at + 1;
    }
    std::memcpy(to, from + copied, kStretch);
    to += size - copied;
  }
  *to++ = '"';
  out.append(buffer.data(), to - buffer.data());
}

}  // namespace opsmith::trajectories
