#include "daemon/campaign/selection.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::daemon {
namespace {

constexpr int kHighestLevel = 999;

std::vector<sandbox::Operator> operators_of(const fs::path& folder) {
  std::vector<sandbox::Operator> operators = sandbox::list_operators(folder);
  if (!operators.empty()) return operators;
  throw base::Error(
      "--benchmark-dir: {} has no operator; they are files such as 3_Add.py, or folders with a definition.json",
      folder.native());
}

/// The folder of their level, or of their levels.
std::string place_of(const std::vector<PlannedOperator>& operators) {
  const PlannedOperator& first = operators.front();
  const fs::path level = first.is_definition() ? first.file.parent_path().parent_path() : first.file.parent_path();
  return first.level == operators.back().level ? level : level.parent_path();
}

std::vector<std::string> words_of(const std::string& list) {
  std::vector<std::string> words = base::split(base::replace_all(base::replace_all(list, "，", ","), " ", ","), ',');
  std::erase(words, "");
  return words;
}

/// The first in each level. A name as it is written wins over one that differs in case.
std::set<size_t> called(const std::vector<PlannedOperator>& operators, const std::string& word) {
  std::set<size_t> found;
  for (const bool minds_case : {true, false}) {
    const auto is_word = [&](const std::string& name) {
      return minds_case ? name == word : base::lower_case(name) == base::lower_case(word);
    };
    for (size_t index = 0; index < operators.size(); ++index) {
      const PlannedOperator& op = operators[index];
      if (!found.empty() && operators[*found.rbegin()].level == op.level) continue;
      if (is_word(op.key) || is_word(op.name) || is_word(op.bare_name())) found.insert(index);
    }
    if (!found.empty()) break;
  }
  return found;
}

}  // namespace

int parse_level(const std::string& text) {
  const std::string_view word = base::trim(text);
  return parse_number(word.substr(base::lower_case(std::string(word)).starts_with("level") ? 5 : 0), "--level", 0,
                      kHighestLevel);
}

fs::path find_level(const fs::path& benchmark, int level, const std::string& flag) {
  std::error_code failure;
  std::set<std::string> levels;
  std::set<std::string> sets;
  for (const fs::directory_entry& entry : fs::directory_iterator(benchmark, failure)) {
    const std::string name = entry.path().filename();
    std::error_code closed;
    if (name.starts_with("level") && fs::is_directory(entry, closed)) levels.insert(name);
    if (fs::is_directory(entry.path() / "level1", closed)) sets.insert(entry.path());
  }
  const std::string wanted = fmt::format("level{}", level);
  if (levels.contains(wanted)) return benchmark / wanted;
  if (!levels.empty()) {
    throw base::Error("--level {}: {} has no {}; choose from {}", level, benchmark.native(), wanted,
                      base::join({levels.begin(), levels.end()}, ", "));
  }
  if (!failure && benchmark.filename().native().starts_with("level")) {
    throw base::Error("{} {} is a level itself; give the folder above it", flag, benchmark.native());
  }
  throw base::Error("{} {}: {}; give the folder that holds {}/{}", flag, benchmark.native(),
                    failure ? failure.message() : "no level is in it", wanted,
                    sets.empty() ? "" : ", such as " + base::join({sets.begin(), sets.end()}, " or "));
}

std::vector<PlannedOperator> list_levels(const fs::path& benchmark, const std::string& levels) {
  const std::string words = base::replace_all(base::lower_case(std::string(base::trim(levels))), "level", "");
  IdList wanted;
  if (words == "all") {
    for (int level = 0; level <= kHighestLevel; ++level) {
      if (std::error_code absent; fs::is_directory(benchmark / fmt::format("level{}", level), absent))
        wanted.add({level, level});
    }
    if (wanted.size() == 0) wanted.add({1, 1});  // For its error.
  } else {
    wanted = IdList::parse(words, "--level");
    parse_level(std::to_string(wanted.ranges().back().last));
  }
  std::vector<PlannedOperator> operators;
  for (const int level : wanted.expand()) {
    for (sandbox::Operator& op : operators_of(find_level(benchmark, level, "--benchmark-dir")))
      operators.push_back({std::move(op), level});
  }
  return operators;
}

Selection select_by_name(const std::vector<PlannedOperator>& operators, const std::string& names) {
  std::set<size_t> chosen;
  for (const std::string& word : words_of(names)) {
    const std::set<size_t> found = called(operators, word);
    if (found.empty()) {
      std::vector<std::string> known(operators.size());
      std::ranges::transform(operators, known.begin(), &sandbox::Operator::bare_name);
      throw base::Error("--ops: {} has no operator {}; choose from {}", place_of(operators), base::headline(word),
                        base::headline(base::join(known, ", "), 800));
    }
    chosen.insert(found.begin(), found.end());
  }
  if (chosen.empty()) throw base::Error("--ops names no operator; write --ops GELU,Add");
  Selection selection;
  for (const size_t index : chosen) selection.operators.push_back(operators[index]);
  return selection;
}

Selection select_by_id(const std::vector<PlannedOperator>& operators, const IdList& ids, const std::string& flag) {
  Selection selection;
  IdList available;
  for (const PlannedOperator& op : operators) {
    available.add({op.id, op.id});
    if (!ids.contains(op.id)) continue;
    const PlannedOperator* before = selection.operators.empty() ? nullptr : &selection.operators.back();
    if (before != nullptr && before->level == op.level && before->id == op.id) {
      selection.warnings.push_back(fmt::format("{} is left out: {} has the same id", op.name, before->name));
    } else {
      selection.operators.push_back(op);
    }
  }
  if (selection.operators.empty()) {
    throw base::Error("{} {}: {} has no such operator; choose from {}", flag, base::headline(ids.to_string()),
                      place_of(operators), base::headline(available.to_string()));
  }
  if (const IdList missing = ids.without(available.expand()); missing.size() > 0) {
    selection.warnings.push_back(
        fmt::format("{}: {} has no operator {}", flag, place_of(operators), base::headline(missing.to_string())));
  }
  return selection;
}

std::set<std::string> find_operators(const std::vector<PlannedOperator>& operators, const std::string& words) {
  std::set<std::string> keys;
  // A key may have spaces and commas in it.
  for (const PlannedOperator& op : operators) {
    if (words.empty() || op.key == words) keys.insert(op.key);
  }
  if (!keys.empty()) return keys;
  for (const std::string& word : words_of(words)) {
    std::set<size_t> found = called(operators, word);
    if (word.find_first_not_of("0123456789-") == std::string::npos) {
      const IdList ids = IdList::parse(word, "--ids");
      for (size_t index = 0; index < operators.size(); ++index) {
        if (ids.contains(operators[index].id)) found.insert(index);
      }
    }
    if (found.empty()) throw base::Error("the campaign has no operator {}; see opsmith status", base::headline(word));
    for (const size_t index : found) keys.insert(operators[index].key);
  }
  if (keys.empty())
    throw base::Error("'{}' names no operator; write ids or names, such as 3,5-7", base::headline(words));
  return keys;
}

}  // namespace opsmith::daemon
