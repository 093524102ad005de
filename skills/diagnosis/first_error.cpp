#include "skills/diagnosis/first_error.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace opsmith::skills {
namespace {

constexpr size_t kLongestError = 1536;

const Pattern kCompilerError(R"(\berror: )");
const Pattern kPlacedError(R"(:\d+: (?:fatal )?error: )");
const Pattern kOverloadNote("note: +candidate");
const Pattern kPlaceOfUse("requested here|required from here");
const Pattern kToolkitHeader(R"(_impl\.h|_intf\.h|/(?:include|impl|ascendc|opsmith|bits)/)");

/// The line of source, the compiler's advice, the first few overloads, and where a template was used.
std::vector<std::string> explanation_of(const std::vector<std::string>& lines, const Rules& rules) {
  constexpr int kMostOverloads = 2;
  std::vector<std::string> kept;
  int overloads = 0;
  bool wants_source = true;
  for (size_t i = 1; i < lines.size() && !kCompilerError.is_in(lines[i]); ++i) {
    const std::string& line = lines[i];
    if (rules.noise.is_in(line)) continue;
    if (base::trim(line).empty()) break;
    if (kPlaceOfUse.is_in(line)) {
      wants_source = !kToolkitHeader.is_in(line);
      if (wants_source) kept.push_back(line.substr(0, line.find(": ")) + ": note: used here");
    } else if (base::contains(line, "note: ")) {
      wants_source = false;
      if (kOverloadNote.is_in(line) ? ++overloads <= kMostOverloads : !base::contains(line, "macro"))
        kept.push_back(kToolkitHeader.is_in(line) ? line.substr(line.find("note: ")) : line);
    } else if (std::exchange(wants_source, false)) {
      kept.push_back(line);
    }
  }
  return kept;
}

std::vector<std::string> continuation_of(const std::vector<std::string>& lines, const Rules& rules) {
  constexpr size_t kLinesLookedAt = 5;
  std::vector<std::string> kept;
  for (size_t i = 1; i < std::min(lines.size(), kLinesLookedAt) && !base::trim(lines[i]).empty(); ++i) {
    if (!rules.noise.is_in(lines[i])) kept.push_back(lines[i]);
  }
  return kept;
}

/// Of a very long line, the part round the error.
std::string_view focus(std::string_view line) {
  static const Pattern kWord("((?i:error))");
  constexpr size_t kLead = 300;
  if (line.size() < kLongestError) return line;
  const std::vector<std::string> words = kWord.find_all(line);
  const size_t at = words.empty() ? 0 : line.find(words[0]);
  return line.substr(at - std::min(at, kLead));
}

}  // namespace

bool is_compiler_error(const std::string& line) {
  return kPlacedError.is_in(line);
}

std::string first_error(const std::vector<std::string>& lines, const Rules& rules) {
  static const Pattern kFolders(R"((^|[\s'"(])(?:\.\.)?(?:/[^/\s:'"]+)+/([^/\s:'"]+/[^/\s:'"]+))");
  const auto tidy = [&](std::string_view line, size_t limit) {
    return base::headline(kFolders.replace_in(rules.clutter.replace_in(std::string(line)), R"(\1\2)"), limit);
  };
  std::vector<std::string> kept{tidy(focus(lines[0]), 600)};
  size_t bytes = kept[0].size();
  for (const std::string& line :
       is_compiler_error(lines[0]) ? explanation_of(lines, rules) : continuation_of(lines, rules)) {
    std::string tidied = tidy(line, 260);
    if (tidied.empty() || tidied == kept[0] || std::ranges::count(kept, "  " + tidied) > 0) continue;
    bytes += tidied.size() + 3;
    if (bytes > kLongestError) break;
    kept.push_back("  " + tidied);
  }
  return base::join(kept, "\n");
}

std::string signature_of(const std::string& error) {
  static const Pattern kCircumstances(
      R"(^case \d+ \(.*?\): |on a second call, [^:]*: |when called again, [^:]*: |\S+:\d+(?::\d+)?: |; at \[.*| \[[^]]*block \d.*)"
      R"(|\b(?:b?float|half|u?int)\d*(?:_t)? elements?\b)");
  static const Pattern kNumber(R"(\b0x[0-9a-f]+|\b\d+(?:\.\d+)?(?:e[-+]?\d+)?(?:, \d+)*\b)");
  static const Pattern kCode(
      R"(((?i:(?:\b|err|error_?|ret|return|exit_?)code|\b(?:errno|signal|ret|status))(?: is)?[ :=]+-?|错误码\D{0,3})(\d+))");
  static const Pattern kToolkitCode(
      R"(((?i:error|failed|result|return\w*)(?: is)?\W{1,4})((?:[1-5]07|[135]61|176)\d{3}\b))");
  // A code tells one failure from another. Joined to a word, it is not taken for a number or a place.
  std::string line = error.substr(0, error.find('\n'));
  for (const Pattern* code : {&kCode, &kToolkitCode}) line = code->replace_in(line, R"(\1_kept_\2)");
  return base::headline(base::replace_all(kNumber.replace_in(kCircumstances.replace_in(line), "N"), "_kept_", ""), 300);
}

}  // namespace opsmith::skills
