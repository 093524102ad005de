#include "sandbox/judge/compiler_macros.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <map>
#include <set>

#include "base/text.hpp"
#include "sandbox/candidates/layout.hpp"
#include "sandbox/candidates/source_text.hpp"

namespace opsmith::sandbox {
namespace {

struct Condition {
  std::string place;
  std::string expression;
};

struct Directives {
  std::vector<Condition> conditions;
  std::map<std::string, std::string> macros;  ///< The bodies of all that each name is defined as.

  void read(const std::string& path, const std::string& source) {
    static const RE2 kCondition(R"(\s*(?:#|%:)\s*(?:el)?if(?:n?def)?\b(.*))", RE2::Latin1);
    static const RE2 kDefinition(R"(\s*(?:#|%:)\s*define\s+(\w+)(.*))", RE2::Latin1);
    const std::vector<std::string> lines = base::split(without_prose(source, false), '\n');
    for (size_t next = 0; next < lines.size();) {
      const size_t number = next + 1;
      std::string line(base::trim(lines[next++]));
      while (line.ends_with('\\') && next < lines.size()) {
        line.pop_back();
        line += base::trim(lines[next++]);
      }
      std::string name;
      std::string rest;
      if (RE2::FullMatch(line, kCondition, &rest)) conditions.push_back({fmt::format("{}:{}", path, number), rest});
      if (RE2::FullMatch(line, kDefinition, &name, &rest)) macros[name] += ' ' + rest;
    }
  }
};

bool differs_between_compilers(const std::string& name) {
  static const RE2 kOfAToolchain(R"(_[_A-Z]\w*|linux|unix|NDEBUG|(?:ASC|ASCEND|ASCENDC|CCE)_\w+)");
  static const RE2 kSameInBoth(
      R"(__cplusplus|__VA_ARGS__|__(?:CCE_AICORE|NPU_ARCH|CCE_KT_TEST|DAV_(?:C220_)?(?:CUBE|VEC)|DAV_[CLM][13]\w+|DAV_M2\w+)__|)"
      R"(__(?:aicore|global|gm|ubuf)__|ASCENDC_(?:CPU_)?DEBUG)");
  return RE2::FullMatch(name, kOfAToolchain) && !RE2::FullMatch(name, kSameInBoth);
}

/// Looks through the sources' own macros. Empty if there is none.
std::string find_compiler_macro(const std::string& expression, const Directives& directives) {
  static const RE2 kName(R"((\w+))", RE2::Latin1);
  std::set<std::string> seen;
  for (std::vector<re2::StringPiece> unread{expression}; !unread.empty();) {
    re2::StringPiece rest = unread.back();
    unread.pop_back();
    for (std::string name; RE2::FindAndConsume(&rest, kName, &name);) {
      if (!seen.insert(name).second) continue;
      if (const auto own = directives.macros.find(name); own != directives.macros.end()) {
        unread.emplace_back(own->second);
      } else if (differs_between_compilers(name)) {
        return name;
      }
    }
  }
  return "";
}

}  // namespace

std::vector<std::string> find_compiler_tests(const Candidate& candidate) {
  constexpr size_t kMostFound = 3;
  Candidate files;
  for (const std::string& kernel : read_layout(candidate).kernels) files.merge(files_of_unit(candidate, kernel));
  Directives directives;
  for (const auto& [path, source] : files) {
    if (!path.ends_with(".py")) directives.read(path, source);
  }
  std::vector<std::string> hazards;
  for (const auto& [place, expression] : directives.conditions) {
    const std::string name = find_compiler_macro(expression, directives);
    if (name.empty()) continue;
    hazards.push_back(fmt::format(
        "{}: this condition tests {}, which a card's compiler and the emulator's may define differently, so the code "
        "that a card runs cannot be checked. Remove the test; __NPU_ARCH__ and __CCE_AICORE__ are the same in both",
        place, base::headline(name, 80)));
    if (hazards.size() == kMostFound) break;
  }
  return hazards;
}

}  // namespace opsmith::sandbox
