#include "trajectories/wire/cut_characters.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cstring>

namespace opsmith::trajectories {
namespace {

constexpr size_t kEscapeBytes = 6;
/// A pair's first half, or too few bytes of UTF-8.
constexpr const char* kCharacterStart =
    R"((\\u[dD][89abAB]\w\w|[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2}))";

bool is_escaped(std::string_view json, size_t at) {
  return at > 0 && (at - json.find_last_not_of('\\', at - 1)) % 2 == 0;
}

/// Whether `\ud` stands there, and then one of these digits.
bool starts_surrogate(std::string_view json, size_t at, std::string_view digits) {
  return at + kEscapeBytes <= json.size() && json.substr(at, 2) == "\\u" && (json[at + 2] | ' ') == 'd' &&
         digits.find(static_cast<char>(json[at + 3] | ' ')) != std::string_view::npos;
}

}  // namespace

void replace_lone_surrogates(std::string& json) {
  for (size_t at = 0; const void* found = ::memmem(json.data() + at, json.size() - at, "\\u", 2); at += 2) {
    at = static_cast<size_t>(static_cast<const char*>(found) - json.data());
    if (!starts_surrogate(json, at, "89abcdef") || is_escaped(json, at)) continue;
    if (starts_surrogate(json, at, "89ab") && starts_surrogate(json, at + kEscapeBytes, "cdef")) {
      at += kEscapeBytes;
    } else {
      json.replace(at, kEscapeBytes, "\\ufffd");
    }
  }
}

std::string CutCharacters::mend(std::string lines) {
  static const RE2 kCut(std::string(kCharacterStart) + '"', RE2::Latin1);
  if (held_.empty() && !RE2::PartialMatch(lines, kCut)) return lines;
  std::string mended;
  for (size_t start = 0, end = 0; start < lines.size(); start = end) {
    end = std::min(lines.find_first_of("\r\n", start), lines.size() - 1) + 1;
    mended += mend_line(std::string_view(lines).substr(start, end - start));
  }
  return mended;
}

std::string CutCharacters::mend_line(std::string_view line) {
  static const RE2 kIndex(R"("index"\s*:\s*(\d+))", RE2::Latin1);
  static const RE2 kMember(R"re("(\w+)"\s*:\s*"((?:[^"\\]|\\.)*)")re", RE2::Latin1);
  static const RE2 kCutAtEnd(std::string(kCharacterStart) + '$', RE2::Latin1);
  std::string indexes;
  re2::StringPiece rest(line.data(), line.size());
  for (std::string index; RE2::FindAndConsume(&rest, kIndex, &index);) indexes += ' ' + index;

  std::string mended;
  const char* copied = line.data();
  rest = {line.data(), line.size()};
  std::string name;
  for (re2::StringPiece value; RE2::FindAndConsume(&rest, kMember, &name, &value);) {
    const auto earlier = held_.extract(name + indexes);
    std::string text = (earlier ? earlier.mapped() : "") + std::string(value);
    if (std::string start;
        RE2::PartialMatch(text, kCutAtEnd, &start) && !is_escaped(text, text.size() - start.size())) {
      text.resize(text.size() - start.size());
      held_[name + indexes] = start;
    }
    mended.append(copied, value.data()).append(text);
    copied = value.data() + value.size();
  }
  return mended.append(copied, line.data() + line.size());
}

}  // namespace opsmith::trajectories
