#include "daemon/campaign/selection.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::daemon {
namespace {

/// The folder of their level, or of their levels.
std::string place_of(const std::vector<PlannedOperator>& operators) {
  const PlannedOperator& first = operators.front();
  const fs::path level = first.entry().parent_path();
  return level == operators.back().entry().parent_path() ? level : level.parent_path();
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

/// The numbers of the levels that one word of `--level` names.
IdList levels_called(const std::vector<sandbox::ListedLevel>& levels, const std::string& word) {
  IdList numbers;
  for (const sandbox::Level& level : levels) {
    if (word == "all" || word == base::lower_case(level.name)) numbers.add({level.number, level.number});
  }
  const std::string digits = base::replace_all(word, "level", "");
  const bool is_a_name = std::ranges::any_of(digits, [](char letter) { return letter >= 'a' && letter <= 'z'; });
  return numbers.size() > 0 || is_a_name ? numbers : IdList::parse(digits, "--level");
}

}  // namespace

std::vector<sandbox::ListedLevel> choose_levels(const fs::path& benchmark, const std::string& words,
                                                const std::string& flag) {
  static const RE2 kSpaceInAWord(R"(\s*(-)\s*|(level)\s+)");
  const std::vector<sandbox::ListedLevel> levels = sandbox::list_benchmark(benchmark, flag);
  const auto unknown = [&](const std::string& word, const std::string& name) {
    std::vector<std::string> names(levels.size());
    std::ranges::transform(levels, names.begin(), &sandbox::Level::name);
    return base::Error("--level {}: {} has no {}; choose from {}", base::headline(word), benchmark.native(),
                       base::headline(name), base::join(names, ", "));
  };
  std::string text = base::lower_case(words);
  RE2::GlobalReplace(&text, kSpaceInAWord, R"(\1\2)");
  std::vector<sandbox::ListedLevel> chosen;
  for (const std::string& word : words_of(text)) {
    const IdList numbers = levels_called(levels, word);
    if (numbers.size() == 0) throw unknown(word, "level of that name");
    for (const auto& [first, last] : numbers.ranges()) {
      for (int number = first; number <= last; ++number) {
        const auto found = std::ranges::find(levels, number, &sandbox::Level::number);
        if (found == levels.end()) throw unknown(std::to_string(number), fmt::format("level{}", number));
        if (std::ranges::count(chosen, number, &sandbox::Level::number) == 0) chosen.push_back(*found);
      }
    }
  }
  if (chosen.empty()) throw base::Error("--level is empty; give at least one level, such as 1");
  return chosen;
}

Selection list_levels(const fs::path& benchmark, const std::string& levels) {
  std::vector<sandbox::ListedLevel> chosen = choose_levels(benchmark, levels, "--benchmark-dir");
  std::ranges::sort(chosen, {}, &sandbox::Level::number);
  Selection selection;
  for (sandbox::ListedLevel& level : chosen) {
    if (level.operators.empty()) {
      throw base::Error("--benchmark-dir: {} has no operator; {}", level.folder.native(),
                        level.unusable.empty() ? "they are files such as 3_Add.py, or folders with a definition.json"
                                               : level.unusable[0]);
    }
    for (sandbox::Operator& op : level.operators) selection.operators.push_back({std::move(op), level.number});
    std::ranges::move(level.unusable, std::back_inserter(selection.warnings));
  }
  return selection;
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
