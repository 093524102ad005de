#include "skills/diagnosis/fixing_diff.hpp"

#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "base/text.hpp"
#include "skills/diagnosis/pattern.hpp"

namespace opsmith::skills {
namespace {

constexpr size_t kMostLinesShown = 12;
constexpr size_t kMostBytesShown = 800;
constexpr size_t kMostLinesCompared = 2'000;
constexpr size_t kFarAway = std::numeric_limits<size_t>::max();

struct CodeLine {
  size_t number = 0;
  std::string text;
};

struct Hunk {
  size_t line = 0;            ///< In the file as it was.
  size_t begin = 0, end = 0;  ///< The lines of code that it replaces.
  size_t distance = kFarAway;
  std::vector<std::string> lines;

  bool touches(const Hunk& other) const { return begin <= other.end && other.begin <= end; }
};

/// Blanks comments and strings, and keeps the numbering of lines. A header's name stays.
std::string without_words(const std::string& source, bool is_python) {
  static const Pattern kInCpp(
      R"re((?s)(#include *"[\w./]{1,60}"|//(?:\\\n|[^\n])*|/\*.*?(?:\*/|$)|R"\w*\(.*?\)\w*"|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'|[^"'/#R]+|.))re");
  static const Pattern kInPython(
      R"re((?s)(#[^\n]*|""".*?(?:"""|$)|'''.*?(?:'''|$)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|[^"'#]+))re");
  std::string code;
  for (const std::string& token : (is_python ? kInPython : kInCpp).find_all(source)) {
    const bool is_comment = is_python ? token[0] == '#' : token.starts_with("//") || token.starts_with("/*");
    const bool is_string = token[0] == '"' || token[0] == '\'' || (!is_python && token.starts_with("R\""));
    if (!is_comment && (!is_string || token == "\"C\"")) {
      code += token;
    } else {
      code.append(is_string ? "\"...\"" : "").append(std::ranges::count(token, '\n'), '\n');
    }
  }
  return code;
}

std::vector<CodeLine> code_lines(const Sources& sources, const std::string& name) {
  // Words can also stand in directives, in code that is switched off, and in a name.
  static const Pattern kWords(R"(#\s*(?:error|warning|pragma|line)\b.*|(?:\w+[,.;:!?]?\s+){5,}\w+[.!?]?\s*$|[^\t -~])");
  static const Pattern kSentence(R"((?:[A-Za-z]+ +){4,}[A-Za-z]+|\w{41,}|(?:[A-Za-z]+_){5,}\w+)");
  std::vector<CodeLine> lines;
  if (!sources.contains(name)) return lines;
  size_t number = 0;
  for (const std::string& line : base::split(without_words(sources.at(name), name.ends_with(".py")), '\n')) {
    ++number;
    std::string text = base::headline(kSentence.replace_in(kWords.replace_in(line), "..."), 160);
    if (!text.empty()) lines.push_back({number, std::move(text)});
  }
  return lines;
}

/// By the longest common subsequence.
std::vector<Hunk> hunks_between(const std::vector<CodeLine>& old, const std::vector<CodeLine>& now) {
  std::vector<std::vector<uint16_t>> common(old.size() + 1, std::vector<uint16_t>(now.size() + 1));
  for (size_t i = old.size(); i-- > 0;) {
    for (size_t j = now.size(); j-- > 0;)
      common[i][j] =
          old[i].text == now[j].text ? common[i + 1][j + 1] + 1 : std::max(common[i + 1][j], common[i][j + 1]);
  }
  std::vector<Hunk> hunks;
  bool is_open = false;
  for (size_t i = 0, j = 0; i < old.size() || j < now.size();) {
    if (i < old.size() && j < now.size() && old[i].text == now[j].text) {
      std::tie(i, j, is_open) = std::tuple(i + 1, j + 1, false);
      continue;
    }
    if (!std::exchange(is_open, true)) hunks.push_back({old.empty() ? 0 : old[std::min(i, old.size() - 1)].number, i});
    const bool is_removed = j == now.size() || (i < old.size() && common[i + 1][j] >= common[i][j + 1]);
    hunks.back().lines.push_back(is_removed ? "- " + old[i++].text : "+ " + now[j++].text);
    hunks.back().end = i;
  }
  return hunks;
}

size_t distance_to_error(const std::string& name, size_t line, const std::string& error) {
  static const Pattern kPlace(R"(([\w.-]+:\d{1,7})\b)");
  const std::string file = name.substr(name.rfind('/') + 1) + ':';
  size_t nearest = kFarAway;
  for (const std::string& place : kPlace.find_all(error)) {
    if (!place.starts_with(file)) continue;
    const size_t at = std::stoul(place.substr(file.size()));
    nearest = std::min(nearest, std::max(at, line) - std::min(at, line));
  }
  return nearest;
}

}  // namespace

std::string fixing_diff(const Sources& before, const Sources& fixed, const Sources& passed, const std::string& error) {
  constexpr size_t kNear = 12;
  Sources all = before;
  all.insert(fixed.begin(), fixed.end());
  std::vector<Hunk> hunks;
  size_t changed = 0;
  for (const auto& [name, content] : all) {
    if (before.contains(name) && fixed.contains(name) && fixed.at(name) == content) continue;
    const std::vector<CodeLine> old = code_lines(before, name);
    const std::vector<CodeLine> next = code_lines(fixed, name);
    const std::vector<CodeLine> last = code_lines(passed, name);
    if (std::max({old.size(), next.size(), last.size()}) > kMostLinesCompared) return "";
    const std::vector<Hunk> edits = hunks_between(old, next);
    for (Hunk& hunk : hunks_between(old, last)) {
      if (std::ranges::none_of(edits, [&](const Hunk& edit) { return edit.touches(hunk); })) continue;
      hunk.distance = distance_to_error(name, hunk.line, error);
      changed += hunk.lines.size();
      hunks.push_back(std::move(hunk));
    }
  }
  if (changed > kMostLinesShown) std::erase_if(hunks, [](const Hunk& hunk) { return hunk.distance > kNear; });
  std::ranges::stable_sort(hunks, {}, &Hunk::distance);
  std::vector<std::string> shown;
  for (const Hunk& hunk : hunks) {
    const size_t bytes = base::join(shown, "\n").size() + base::join(hunk.lines, "\n").size();
    if (shown.size() + hunk.lines.size() > kMostLinesShown || bytes >= kMostBytesShown) break;
    shown.insert(shown.end(), hunk.lines.begin(), hunk.lines.end());
  }
  return base::join(shown, "\n");
}

}  // namespace opsmith::skills
